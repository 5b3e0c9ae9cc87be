"""The scores of models and their controls on one set of studies. It is aggregate: it holds no report."""

from collections.abc import Iterable

from pydantic import BaseModel

from cxreport.evaluation.bootstrap import Estimate
from cxreport.evaluation.protocol import Protocol

Scores = dict[str, Estimate]

SCORECARD_FILE = "scorecard.json"
WORDS_PER_BIN = 5


class SystemScores(BaseModel):
    metrics: Scores
    findings: dict[str, Scores]
    """Precision, recall and F1 of each finding."""
    leads: dict[str, Scores]
    """A model's paired differences from each other system. A control has none."""
    groups: dict[str, Scores]
    lengths: list[int]
    """How many texts have 0 to 4 words, 5 to 9, and so on."""

    def values(self, metrics: Iterable[str]) -> dict[str, float]:
        """Plain numbers. A metric that is missing or undefined is left out."""
        rounded = {key: round(self.metrics[key].value, 6) for key in metrics if key in self.metrics}
        return {key: int(value) if key == "distinct_reports" else value for key, value in rounded.items()}


class Scorecard(BaseModel):
    protocol: Protocol
    studies: int
    patients: int
    normal_studies: int
    support: dict[str, int]
    """How many references name each finding."""
    groups: dict[str, int]
    """How many studies each subgroup has."""
    systems: dict[str, SystemScores]
    references: Scores
    """The references' own behaviour, for comparison."""
    reference_lengths: list[int]
    missing: dict[str, str]
    """Why a metric could not be computed."""

    @property
    def models(self) -> dict[str, SystemScores]:
        return {name: system for name, system in self.systems.items() if system.leads}

    @property
    def withheld(self) -> dict[str, float]:
        """The share of each model's raw sentences that the draft checks withhold."""
        served = {name: self.systems.get(f"{name}_served") for name in self.models}
        return {name: one.metrics["sentences_withheld"].value for name, one in served.items() if one}


def length_shares(counts: list[int]) -> tuple[list[float], list[int]]:
    """The share of texts in each bin of lengths, and the bins' edges in words."""
    total = sum(counts)
    return [count / total for count in counts], [WORDS_PER_BIN * edge for edge in range(len(counts) + 1)]
