"""Has a model draft held-out studies, with their own images and with one another's."""

import typing
from collections.abc import Sequence

import pandas as pd

from cxreport import console
from cxreport.evaluation.controls import shuffles
from cxreport.evaluation.evidence import Evidence
from cxreport.evaluation.protocol import Protocol


class Writer(typing.Protocol):
    reads_indication: bool

    def write(self, studies: Sequence[str], images_from: Sequence[str] | None = None) -> list[str]: ...


def gather(model: str, writer: Writer, studies: pd.DataFrame, protocol: Protocol, count: int) -> Evidence:
    """`studies` has the columns study, patient, reference, constant and constant_clinical."""
    ids = list(studies["study"])
    drafts = writer.write(ids)
    donors = shuffles(len(ids), count).ravel()
    if writer.reads_indication:
        console.say(f"{model} reads the indication, so it drafts again for each of {count} shuffles.")
        shuffled = writer.write(ids * count, images_from=[ids[row] for row in donors])
    else:  # a draft depends on the images alone, so it moves with them
        shuffled = [drafts[row] for row in donors]
    labels = {
        "draft": protocol.labels(drafts),
        "shuffled": protocol.labels(shuffled).reshape(count, len(ids), -1),
        **{name: protocol.labels(studies[name]) for name in ("reference", "constant", "constant_clinical")},
    }
    patients, references = list(studies["patient"]), list(studies["reference"])
    return Evidence(model, protocol, ids, patients, references, drafts, shuffled[: len(ids)], labels)
