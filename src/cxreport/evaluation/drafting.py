"""Has a model draft held-out studies, with their own images and with one another's."""

import typing
from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np
import pandas as pd

from cxreport.evaluation.controls import shuffles
from cxreport.evaluation.evidence import Evidence
from cxreport.evaluation.protocol import Protocol


class Drafted(typing.Protocol):
    @property
    def raw_text(self) -> str: ...
    @property
    def served_text(self) -> str: ...
    @property
    def withheld(self) -> tuple[int, int]: ...


class Writer(typing.Protocol):
    reads_indication: bool

    def write(self, studies: Sequence[str], images_from: Sequence[str]) -> Sequence[Drafted]: ...


def gather(model: str, writer: Writer, studies: pd.DataFrame, protocol: Protocol, count: int) -> Evidence:
    """`studies` has the columns study, patient, indication, reference, constant and constant_clinical."""
    own, *shuffled = _drafts(writer, studies, [range(len(studies)), *shuffles(len(studies), count)])
    raw = [draft.raw_text for draft in own]
    shuffled_raw = [draft.raw_text for draft in chain(*shuffled)]
    withheld, sentences = np.sum([draft.withheld for draft in own], axis=0).tolist()
    return Evidence(
        model=model,
        protocol=protocol,
        studies=list(studies["study"]),
        patients=list(studies["patient"]),
        references=list(studies["reference"]),
        drafts=raw,
        shuffled_drafts=shuffled_raw[: len(studies)],
        labels={
            "draft": protocol.labels(raw),
            "shuffled": protocol.labels(shuffled_raw).reshape(count, len(studies), -1),
            **{
                name: protocol.labels(studies[name])
                for name in ("reference", "constant", "constant_clinical")
            },
        },
        served=[draft.served_text for draft in own],
        withheld=withheld / max(sentences, 1),
    )


def _drafts(writer: Writer, studies: pd.DataFrame, rounds: Sequence[Iterable[int]]) -> list[list[Drafted]]:
    """A round gives, for each study, the row of the study whose images it is shown.

    A draft depends on the images, and on the indication if the model reads it. Each such case is drafted
    once, so a model that reads images alone drafts nothing more after the first round.
    """
    ids = list(studies["study"])
    indications = list(studies["indication"]) if writer.reads_indication else [""] * len(ids)
    study_with = dict(zip(indications, ids, strict=True))
    cases = [
        [(study_with[indication], ids[row]) for indication, row in zip(indications, rows, strict=True)]
        for rows in rounds
    ]
    distinct = list(dict.fromkeys(chain(*cases)))
    indications_from, images_from = zip(*distinct, strict=True)
    written = dict(zip(distinct, writer.write(indications_from, images_from), strict=True))
    return [[written[case] for case in each] for each in cases]
