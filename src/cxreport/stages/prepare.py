"""Turns the manifest's reports into a vocabulary and training text."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from cxreport import console
from cxreport.errors import CxreportError
from cxreport.params import Params
from cxreport.text import encoding
from cxreport.text.settings import TextSettings
from cxreport.text.tokens import detokenize
from cxreport.text.vocabulary import Vocabulary
from cxreport.workspace import Workspace

_STUDIES_AT_ONCE = 10_000
_SCHEMA = pa.schema(
    {
        "study": pa.string(),
        "split": pa.string(),
        "fold": pa.int64(),
        "reference": pa.string(),
        "sentences": pa.list_(pa.string()),
        "sections": pa.list_(pa.int64()),
        "words": pa.list_(pa.list_(pa.int64())),
        "indication": pa.list_(pa.int64()),
    }
)


def run(workspace: Workspace, params: Params) -> None:
    from cxreport.stages import ingest  # late, so that the readers below stay light

    write(ingest.studies(workspace), params.text, workspace)


def write(studies: pd.DataFrame, settings: TextSettings, workspace: Workspace) -> None:
    known = _fit_vocabulary(studies[studies["split"] == "train"], settings)
    folder = workspace.output("prepare")
    folder.mkdir(parents=True, exist_ok=True)
    known.save(folder / "vocabulary.json")

    left_out: Counter[str] = Counter()
    kept: Counter[str] = Counter()
    with (
        pq.ParquetWriter(folder / "texts.parquet", _SCHEMA) as writer,
        console.progress("Preparing reports", len(studies)) as advance,
    ):
        for start in range(0, len(studies), _STUDIES_AT_ONCE):
            part = studies.iloc[start : start + _STUDIES_AT_ONCE]
            rows = [_row(*usable, known, settings) for usable in _usable(part, settings, left_out)]
            writer.write_table(pa.Table.from_pylist(rows, _SCHEMA))
            kept.update(row["split"] for row in rows)
            advance(len(part))

    for reason, count in sorted(left_out.items()):
        console.say(f"Left out {count:,} of {len(studies):,} studies: {reason}.")
    for split in ("train", "validation"):
        if not kept[split]:
            raise CxreportError(
                f"No study of the {split} split is usable. Each needs a frontal view and report text: "
                "check the export, text.sections and text.complete_studies_only."
            )
    console.say(f"Prepared {kept.total():,} reports, with a vocabulary of {len(known):,} words.")


def texts(workspace: Workspace) -> pd.DataFrame:
    return pd.read_parquet(workspace.output("prepare") / "texts.parquet")


def split(workspace: Workspace, name: str) -> pd.DataFrame:
    """One split's texts, with each study's patient, images and views."""
    from cxreport.stages import ingest

    rows = texts(workspace).merge(
        ingest.studies(workspace)[["study", "patient", "images", "views"]], on="study"
    )
    return rows[rows["split"] == name]


def vocabulary(workspace: Workspace) -> Vocabulary:
    return Vocabulary.load(workspace.output("prepare") / "vocabulary.json")


def _fit_vocabulary(train: pd.DataFrame, settings: TextSettings) -> Vocabulary:
    usable = console.track(_usable(train, settings, Counter()), "Counting words", len(train))
    words = (
        (study.patient, encoding.learnable_words(sentences, study.indication, settings))
        for study, sentences in usable
    )
    return Vocabulary.fit(words, settings.min_patients)


def _usable(
    studies: pd.DataFrame, settings: TextSettings, left_out: Counter[str]
) -> Iterator[tuple[Any, list[encoding.Sentence]]]:
    for study in studies.itertuples():
        sentences = encoding.read_sentences(study.findings, study.impression, settings)
        complete = len(study.views) == 2 and study.findings and study.impression
        if "frontal" not in study.views:
            left_out["no frontal view"] += 1
        elif not sentences:
            left_out["no findings" if settings.sections == "findings" else "no findings or impression"] += 1
        elif settings.complete_studies_only and not complete:
            left_out["not exactly two images and both sections (text.complete_studies_only)"] += 1
        else:
            yield study, sentences


def _row(
    study: Any, sentences: list[encoding.Sentence], known: Vocabulary, settings: TextSettings
) -> dict[str, Any]:
    sentences = encoding.training_sentences(sentences, known, settings)
    return {
        "study": study.study,
        "split": study.split,
        "fold": study.fold,
        "reference": encoding.reference(study.findings, study.impression, settings),
        "sentences": [detokenize(sentence.words) for sentence in sentences],
        "sections": [sentence.section for sentence in sentences],
        "words": [known.encode(sentence.words) for sentence in sentences],
        "indication": encoding.encode_indication(study.indication, known, settings),
    }
