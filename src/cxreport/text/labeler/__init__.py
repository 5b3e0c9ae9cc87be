"""Reads the findings in a report: which are named, whether they are there, and on which side.

A report passes through these modules, with the word lists in text/words/labeler:

    terms       cuts it into clauses of known terms, which `phrases` finds
    scope       decides how far each negation and hedge reaches
    sides       gives each finding its side
    anatomy     pairs each structure with what is said of it
    statements  says what all that amounts to
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from cxreport.text.findings import ABNORMAL, DISEASES, FINDINGS, NO_FINDING, Status
from cxreport.text.labeler.statements import BlanketNegative, Mention, statements
from cxreport.text.labeler.terms import Term, clauses
from cxreport.text.lexicon import is_english

__all__ = ["VERSION", "BlanketNegative", "Mention", "blanket_negatives", "label", "mentions", "positives"]

# Part of every clinical score's protocol. Raise it with any change to the rules or the word lists.
VERSION = "3"

_WEAKEST_FIRST = (Status.ABSENT, Status.UNCERTAIN, Status.PRESENT)


def mentions(text: str) -> list[Mention]:
    """In reading order."""
    found = [said for said in statements(clauses(text)) if isinstance(said, Mention)]
    return sorted(found, key=lambda mention: mention.start)


def blanket_negatives(text: str) -> list[BlanketNegative]:
    """In reading order. As in CheXpert, they change no label."""
    found = [said for said in statements(clauses(text)) if isinstance(said, BlanketNegative)]
    return sorted(found, key=lambda blanket: blanket.start)


def label(text: str) -> dict[str, Status]:
    """The status of each of `FINDINGS` that the report mentions. Present outranks uncertain, then absent."""
    report = list(clauses(text))
    labels: dict[str, Status] = {}
    for said in statements(report):
        if isinstance(said, Mention) and said.finding in ABNORMAL:
            so_far = labels.get(said.finding, Status.ABSENT)
            labels[said.finding] = max(so_far, said.status, key=_WEAKEST_FIRST.index)
    no_disease = all(labels[finding] is Status.ABSENT for finding in labels.keys() & DISEASES)
    if no_disease and _is_understood(text, report):
        labels[NO_FINDING] = Status.PRESENT
    return labels


def positives(texts: Iterable[str], uncertain: bool = True) -> NDArray[np.bool_]:
    """[texts, 14], in the order of `FINDINGS`. `uncertain` says whether a hedged finding counts."""
    counted = (Status.PRESENT, Status.UNCERTAIN) if uncertain else (Status.PRESENT,)
    rows = [[labels.get(finding) in counted for finding in FINDINGS] for labels in map(label, texts)]
    return np.array(rows, dtype=np.bool_).reshape(-1, len(FINDINGS))


def _is_understood(text: str, report: list[list[Term]]) -> bool:
    """No other text may pass for a normal report, and "pleural" and "normal" are not only English."""
    kinds = {term.kind for clause in report for term in clause}
    return "finding" in kinds or (bool(kinds & {"structure", "quality"}) and is_english(text))
