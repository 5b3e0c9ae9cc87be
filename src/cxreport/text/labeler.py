"""Reads the findings in a report: which are named, whether they are there, and on which side."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import cast

import numpy as np
from numpy.typing import NDArray

from cxreport.text.findings import ABNORMAL, FINDINGS, NO_FINDING, OTHER_FINDINGS, Side, Status
from cxreport.text.labeler_anatomy import descriptions
from cxreport.text.labeler_phrases import word_list
from cxreport.text.labeler_scope import apply_cues
from cxreport.text.labeler_terms import Term, clauses, items

# Part of every clinical score's protocol. Raise it with any change to the rules or the word lists.
VERSION = "1"

_MEANINGS = word_list("meanings")
_NAMES = {finding: [finding] for finding in ABNORMAL + OTHER_FINDINGS} | _MEANINGS["compound"]
_DISEASES = frozenset(ABNORMAL) - {"Support Devices"}
_STRENGTH = {Status.ABSENT: 0, Status.UNCERTAIN: 1, Status.PRESENT: 2}


@dataclass(frozen=True, slots=True)
class Mention:
    """One statement about one of `ABNORMAL` or `OTHER_FINDINGS`. `text[start:end]` is its own words."""

    finding: str
    status: Status
    start: int
    end: int
    side: Side | None = None


@dataclass(frozen=True, slots=True)
class BlanketNegative:
    """A statement such as "the lungs are clear", which denies findings without naming them."""

    findings: frozenset[str]
    start: int
    end: int
    side: Side | None = None


def mentions(text: str) -> list[Mention]:
    """In reading order."""
    found = [said for said in _statements(clauses(text)) if isinstance(said, Mention)]
    return sorted(found, key=lambda mention: mention.start)


def blanket_negatives(text: str) -> list[BlanketNegative]:
    """In reading order. As in CheXpert, they change no label."""
    found = [said for said in _statements(clauses(text)) if isinstance(said, BlanketNegative)]
    return sorted(found, key=lambda blanket: blanket.start)


def label(text: str) -> dict[str, Status]:
    """The status of each of `FINDINGS` that the report mentions. Present outranks uncertain, then absent."""
    report = list(clauses(text))
    labels: dict[str, Status] = {}
    for said in _statements(report):
        if isinstance(said, Mention) and said.finding in ABNORMAL:
            labels[said.finding] = max(
                said.status, labels.get(said.finding, said.status), key=_STRENGTH.__getitem__
            )
    # A text that is empty, or not a report in English, must not pass for a normal one.
    understood = any(term.kind in ("finding", "structure", "quality") for clause in report for term in clause)
    if understood and all(labels[finding] is Status.ABSENT for finding in labels.keys() & _DISEASES):
        labels[NO_FINDING] = Status.PRESENT
    return labels


def positives(texts: Iterable[str], uncertain: bool = True) -> NDArray[np.bool_]:
    """[texts, 14], in the order of `FINDINGS`. `uncertain` says whether a hedged finding counts."""
    counted = (Status.PRESENT, Status.UNCERTAIN) if uncertain else (Status.PRESENT,)
    rows = [[labels.get(finding) in counted for finding in FINDINGS] for labels in map(label, texts)]
    return np.array(rows, dtype=np.bool_).reshape(-1, len(FINDINGS))


def _statements(report: Iterable[list[Term]]) -> Iterator[Mention | BlanketNegative]:
    for clause in report:
        apply_cues(clause)
        sides = _sides(clause)
        named = list(_named(clause, sides))
        yield from named
        already = {(mention.finding, mention.status) for mention in named}
        partial = any(term.name == "remainder" for term in clause)  # "the lungs are otherwise clear"
        for structure, quality in descriptions(clause):
            for said in _described(structure, quality, sides.get(structure.start)):
                if not ((said.finding, said.status) in already if isinstance(said, Mention) else partial):
                    yield said


def _named(clause: list[Term], sides: dict[int, Side]) -> Iterator[Mention]:
    for index, term in enumerate(clause):
        if term.name in _NAMES and term.status is not None and not _lies_elsewhere(clause, index):
            for finding in _NAMES[term.name]:
                yield Mention(
                    finding, term.status, term.start, term.end, _side(finding, sides.get(term.start))
                )


def _described(structure: Term, quality: Term, side: Side | None) -> Iterator[Mention | BlanketNegative]:
    meaning = _MEANINGS["structure"].get(structure.name)
    if meaning is None or quality.status is None:
        return
    span = min(structure.start, quality.start), max(structure.end, quality.end)
    if (quality.name, quality.status) in (("normal", Status.PRESENT), ("abnormal", Status.ABSENT)):
        for finding in meaning.get("normal_denies", ()):
            yield Mention(finding, Status.ABSENT, *span, _side(finding, side))
        if "blanket" in meaning:
            yield BlanketNegative(frozenset(meaning["blanket"]), *span, side)
    elif finding := meaning.get("when", {}).get(quality.name):
        doubted = quality.name == "borderline" and quality.status is Status.PRESENT
        yield Mention(finding, Status.UNCERTAIN if doubted else quality.status, *span, _side(finding, side))


def _lies_elsewhere(clause: list[Term], index: int) -> bool:
    """Whether a bare "edema" or "mass" is placed outside the lungs by the words beside it."""
    term = clause[index]
    if term.end_word - term.first_word > 1:
        return False
    before = [site for site in clause[max(index - 1, 0) : index] if term.first_word - site.end_word <= 1]
    after = [site for site in clause[index + 1 : index + 3] if site.kind != "side"][:1]
    sites = before + [site for site in after if 1 <= site.first_word - term.end_word <= 4]
    return any(term.name in _MEANINGS["structure"].get(site.name, {}).get("excludes", ()) for site in sites)


def _sides(clause: list[Term]) -> dict[int, Side]:
    """The side of each finding and structure, by its start: the one named before it, else the one after."""
    sides: dict[int, Side] = {}
    if not any(term.kind == "side" for term in clause):
        return sides
    side: Side | None = None
    for item in items(clause):
        unsided: list[Term] = []
        taken = False
        for term in item:
            if term.kind == "side":
                side = cast(Side, term.name) if taken or side in (None, term.name) else "bilateral"
                sides |= {earlier.start: side for earlier in unsided}
                taken, unsided = bool(unsided), []
            elif term.name == "negation" and taken:  # "left effusion without pneumothorax"
                side = None
            elif term.kind in ("finding", "structure"):
                if side:
                    sides[term.start], taken = side, True
                else:
                    unsided.append(term)
        if taken:  # otherwise the side waits for its noun: "small right and large left effusions"
            side = None
    return sides


def _side(finding: str, side: Side | None) -> Side | None:
    return None if finding in _MEANINGS["midline"] else side
