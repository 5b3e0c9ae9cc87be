"""Scores a table of anyone's drafts, beside the controls that need no images."""

from pathlib import Path

import numpy as np
import pandas as pd

from cxreport.data.tables import read_table
from cxreport.errors import CxreportError
from cxreport.evaluation import controls
from cxreport.evaluation.protocol import Protocol
from cxreport.evaluation.scorecard import Scorecard
from cxreport.evaluation.scoring import Comparison, System, score
from cxreport.evaluation.settings import EvaluateSettings
from cxreport.settings import Limits
from cxreport.text.tokens import Style

NAME = "generated"
_COLUMNS = {"id": ["id"], "reference": ["reference"], NAME: [NAME], "patient": ["patient", "patient_id"]}


def score_file(path: Path, style: Style, settings: EvaluateSettings, limits: Limits) -> Scorecard:
    table = _read(path, limits)
    references, drafts = list(table["reference"]), list(table[NAME])
    pairs = zip(table["patient"], table["id"], strict=True)
    patients = [f"patient {patient}" if patient else f"study {study}" for patient, study in pairs]
    protocol = Protocol(
        split="as given",
        sections="as given",
        tokens=style,
        uncertain_is_present=settings.uncertain_is_present,
    )
    blind = []
    if len(set(patients)) > 1:
        donors = controls.shuffles(len(drafts), settings.shuffles)
        labels = protocol.labels(drafts)[donors]
        shuffled = System(f"{NAME}_shuffled", [drafts[row] for row in donors[0]], labels=labels)
        blind = [shuffled, *_from_the_other_half(references, patients, protocol)]
    systems = [System(NAME, drafts, [control.name for control in blind]), *blind]
    return score([Comparison(protocol, references, patients, systems)], with_meteor=settings.meteor)[0]


def _from_the_other_half(references: list[str], patients: list[str], protocol: Protocol) -> list[System]:
    """With no training reports at hand, each half of the patients lends its references to the other."""
    halves = pd.factorize(pd.Series(patients))[0] % 2
    parts = []
    for half in (0, 1):
        lent = [references[row] for row in np.flatnonzero(halves != half)]
        rows = np.flatnonzero(halves == half)
        constants = controls.constants(lent, protocol.tokens, protocol.uncertain_is_present)
        parts.append(pd.DataFrame({**constants, "random": controls.random_reports(lent, len(rows))}, rows))
    return [System(str(name), list(texts)) for name, texts in pd.concat(parts).sort_index().items()]


def _read(path: Path, limits: Limits) -> pd.DataFrame:
    table = read_table(path, _COLUMNS, required=["id", "reference", NAME])
    if table.empty:
        raise CxreportError(f"{path.name} has no rows below its header. Add one for each study.")
    longest = np.maximum(table["reference"].str.len(), table[NAME].str.len())
    faults = {
        "has no id. Give each study one": table["id"] == "",
        "repeats an earlier id. Keep one row for each study": table["id"].duplicated(),
        "has no reference. Add it, or remove the row": table["reference"] == "",
        f"has a text of over {limits.report_characters:,} characters. Look for an unclosed quotation mark, "
        "or raise --max-characters": longest > limits.report_characters,
    }
    for fault, rows in faults.items():
        if rows.any():
            raise CxreportError(f"Line {rows.idxmax()} of {path.name} {fault}.")
    return table
