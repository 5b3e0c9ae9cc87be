"""Each signal as yes-or-no questions about a study, so that one exact test serves every kind of signal."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from cxreport.monitoring.signals import WATCHED

# The far tails show a small share of foreign studies, which hardly moves the middle.
_TAILS = np.array([0.01, 0.02, 0.04, 0.1, 0.25, 0.5])
_MOST_CATEGORIES = 20


@dataclass(frozen=True)
class Question:
    signal: str
    relation: Literal["at most", "at least", "is", "missing"]
    value: float | str = 0

    def ask(self, values: np.ndarray) -> np.ndarray:
        match self.relation:
            case "at most":
                return values <= self.value
            case "at least":
                return values >= self.value
            case "is":
                return values == self.value
            case "missing":
                return pd.isna(values)

    def __str__(self) -> str:
        if self.relation == "missing":
            return f"The {self.signal.replace('_', ' ')} is missing"
        value = self.value if isinstance(self.value, str) else f"{self.value:.10g}"
        return WATCHED[self.signal].wording.format(
            value if self.relation == "is" else f"{self.relation} {value}"
        )


def questions(signal: str, pooled: np.ndarray) -> list[Question]:
    """They come from reference and window together, blind to which is which, so permuting stays exact."""
    known = pooled[~pd.isna(pooled)]
    asked = [Question(signal, "missing")] if len(known) < len(pooled) else []
    match WATCHED[signal].kind:
        case "flag":
            return [*asked, Question(signal, "is", 1)]
        case "category":
            values, counts = np.unique(known, return_counts=True)
            commonest = values[np.argsort(-counts, kind="stable")[:_MOST_CATEGORIES]]
            return asked + [Question(signal, "is", value) for value in commonest.tolist()]
        case "number":
            ordered, ranks = np.sort(known), (_TAILS * len(known)).astype(int)
            low, high = sorted(set(ordered[ranks].tolist())), sorted(set(ordered[::-1][ranks].tolist()))
            asked += [Question(signal, "at most", value) for value in low]
            return asked + [Question(signal, "at least", value) for value in high]
