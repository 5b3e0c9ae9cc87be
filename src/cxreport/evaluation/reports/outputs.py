"""The scores, plot tables and drafts under reports/, for programs to read."""

import json
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from cxreport import atomic
from cxreport.data.tables import as_text
from cxreport.evaluation.evidence import Evidence
from cxreport.evaluation.scorecard import Scorecard, length_shares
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
    folder.mkdir(exist_ok=True)
    _write_json(metrics, folder / "metrics.json")
    _write_json(cards[0].protocol.model_dump(exclude={"split"}), folder / "protocol.json")
    _write_json({split: card.model_dump() for split, card in by_split.items()}, folder / "scores.json")
    (folder / "scores.txt").write_text("\n\n".join(map(text_table, cards)) + "\n", encoding="utf-8")


def write_plots(card: Scorecard, curves: Mapping[str, Path], folder: Path) -> None:
    """The tables behind `dvc plots show`. They are small and aggregate, so git can keep their history."""
    _empty(folder)
    histograms = {"references": card.reference_lengths}
    for model, system in card.models.items():
        histograms[model] = system.lengths
        f1 = {name: scores["f1"].value for name, scores in system.findings.items() if "f1" in scores}
        _write_csv({"finding": list(f1), "f1": list(f1.values())}, folder / "findings" / f"{model}.csv")
        if curves[model].exists():
            shutil.copytree(curves[model], folder / "training" / model, copy_function=shutil.copyfile)
    for name, counts in histograms.items():
        shares, edges = length_shares(counts)
        _write_csv({"words": edges[:-1], "share": shares}, folder / "lengths" / f"{name}.csv")


def write_drafts(models: Sequence[Evidence], ids: Sequence[str], folder: Path) -> None:
    _empty(folder)
    for evidence in models:
        table = pd.DataFrame({"id": ids, "reference": evidence.references, "generated": evidence.drafts})
        with atomic.replacing(folder / f"{evidence.model}.csv") as scratch:
            table.map(as_text).to_csv(scratch, index=False)


def _empty(folder: Path) -> None:
    """So that no file of an earlier run, with other models or with the test split, outlives it."""
    if folder.exists():
        shutil.rmtree(folder)
    folder.mkdir(parents=True)


def _write_csv(columns: Mapping[str, object], path: Path) -> None:
    path.parent.mkdir(exist_ok=True)
    pd.DataFrame(columns).to_csv(path, index=False, float_format="%.4f")


def _write_json(document: Mapping[str, object], path: Path) -> None:
    path.write_text(json.dumps(document, indent=1, allow_nan=False) + "\n", encoding="utf-8")
