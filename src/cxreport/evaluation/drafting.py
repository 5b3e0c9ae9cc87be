"""Has a model draft held-out studies, with their own images and with one another's."""

import typing
from collections.abc import Sequence
from itertools import chain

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
    ids = list(studies["study"])
    # A draft depends on the images and on the indication, if the model reads it. Each such case is drafted
    # once, so a model that reads images alone drafts nothing more for its shuffles.
    indications = list(studies["indication"]) if writer.reads_indication else [""] * len(ids)
    study_with = dict(zip(indications, ids, strict=True))
    own, *swapped = (
        [(study_with[indication], ids[row]) for indication, row in zip(indications, donors, strict=True)]
        for donors in (range(len(ids)), *shuffles(len(ids), count))
    )
    cases = list(dict.fromkeys(chain(own, *swapped)))
    written = dict(zip(cases, writer.write(*zip(*cases, strict=True)), strict=True))
    drafts, shuffled = ([written[case].raw_text for case in some] for some in (own, chain(*swapped)))
    served = [written[case].served_text for case in own]
    withheld, sentences = map(sum, zip(*(written[case].withheld for case in own), strict=True))
    labels = {
        "draft": protocol.labels(drafts),
        "shuffled": protocol.labels(shuffled).reshape(count, len(ids), -1),
        **{name: protocol.labels(studies[name]) for name in ("reference", "constant", "constant_clinical")},
    }
    patients, references = list(studies["patient"]), list(studies["reference"])
    return Evidence(
        model,
        protocol,
        ids,
        patients,
        references,
        drafts,
        shuffled[: len(ids)],
        labels,
        served,
        withheld / max(sentences, 1),
    )
