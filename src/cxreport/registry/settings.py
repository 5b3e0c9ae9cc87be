"""What the promotion gate asks."""

import difflib

from pydantic import Field, PositiveInt, field_validator

from cxreport.evaluation.settings import MIN_PATIENTS
from cxreport.settings import Settings
from cxreport.text.findings import ABNORMAL


class PromoteSettings(Settings):
    min_patients: int = Field(default=MIN_PATIENTS, ge=MIN_PATIENTS)
    """The fewest validation patients that the gate decides on, alone or shared with the champion."""
    min_distinct_reports: PositiveInt = 10
    """A model that writes fewer different reports on validation has collapsed."""
    margin: float = Field(default=0.02, ge=0, le=1)
    """How far the clinical score may lie below the champion's."""
    critical_findings: list[str] = [  # noqa: RUF012 - pydantic copies it
        "Pneumothorax",
        "Pleural Effusion",
        "Edema",
        "Consolidation",
        "Lung Lesion",
    ]
    """Each is compared with the champion on its own, where it has 20 positives."""
    critical_margin: float = Field(default=0.05, ge=0, le=1)
    """How far the F1 of a critical finding may lie below the champion's."""

    @field_validator("critical_findings")
    @classmethod
    def _refuse_unknown_findings(cls, findings: list[str]) -> list[str]:
        for finding in findings:
            if finding not in ABNORMAL:
                nearest = difflib.get_close_matches(finding.title(), ABNORMAL, n=1, cutoff=0)[0]
                raise ValueError(f"there is no finding '{finding}'; the nearest is '{nearest}'")
        return findings
