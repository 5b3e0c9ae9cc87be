"""The scores and drafts under reports/, for programs to read."""

import json
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from cxreport import atomic
from cxreport.evaluation import plots
from cxreport.evaluation.evidence import Evidence
from cxreport.evaluation.scorecard import Scorecard
from cxreport.evaluation.table import text_table

# What `dvc metrics show` lists. scores.json has the rest.
HEADLINE = [
    *("micro_f1", "macro_f1", "abnormal_caught", "normal_left_clean", "distinct_reports"),
    *("bleu_1", "bleu_2", "bleu_3", "bleu_4", "meteor", "rouge_1", "rouge_2", "rouge_l", "cider", "order_f"),
]


def write_scores(cards: Sequence[Scorecard], folder: Path) -> None:
    """`cards` starts with validation."""
    by_split = {card.protocol.split: card for card in cards}
    metrics = {
        name: {split: card.systems[name].values(HEADLINE) for split, card in by_split.items()}
        for name in cards[0].systems
    }
    _empty(folder / "plots")
    plots.write_tables(cards[0], folder / "plots")
    _write_json(metrics, folder / "metrics.json")
    _write_json(cards[0].protocol.model_dump(exclude={"split"}), folder / "protocol.json")
    _write_json({split: card.model_dump() for split, card in by_split.items()}, folder / "scores.json")
    (folder / "scores.txt").write_text("\n\n".join(map(text_table, cards)) + "\n", encoding="utf-8")


def write_drafts(models: Sequence[Evidence], ids: Sequence[str], folder: Path) -> None:
    _empty(folder)
    for evidence in models:
        table = pd.DataFrame({"id": ids, "reference": evidence.references, "generated": evidence.drafts})
        # The apostrophe keeps a spreadsheet from running a text as a formula.
        table = table.replace(r"^(?=\s*[=+\-@])", "'", regex=True)
        with atomic.replacing(folder / f"{evidence.model}.csv") as scratch:
            table.to_csv(scratch, index=False)


def _empty(folder: Path) -> None:
    """So that no file of an earlier run, with other models or with the test split, outlives it."""
    if folder.exists():
        shutil.rmtree(folder)
    folder.mkdir(parents=True)


def _write_json(document: Mapping[str, object], path: Path) -> None:
    path.write_text(json.dumps(document, indent=1, allow_nan=False) + "\n", encoding="utf-8")
