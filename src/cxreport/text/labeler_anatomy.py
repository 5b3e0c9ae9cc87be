"""Pairs each structure in a clause with what is said of it: "the heart is enlarged", "clear lungs"."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from cxreport.text.labeler_terms import Term, items

_MOST_WORDS_APART = 14


@dataclass(slots=True)
class _Phrase:
    """Terms are kept by name, which bounds the number of pairs however long the clause."""

    structures: dict[str, Term] = field(default_factory=dict)
    qualities: dict[str, Term] = field(default_factory=dict)
    quality_first: bool = False  # "normal heart", as against "heart is normal"
    has_finding: bool = False


def descriptions(clause: list[Term]) -> Iterator[tuple[Term, Term]]:
    """Gives (structure, quality) pairs."""
    waiting: dict[str, Term] = {}  # "the heart and ...", whose verb is still to come
    previous = _Phrase()
    for phrase in _phrases(clause):
        if phrase.structures and not phrase.qualities and not phrase.has_finding:
            waiting |= phrase.structures
            continue
        if phrase.structures and phrase.qualities and not phrase.quality_first:
            phrase.structures = waiting | phrase.structures  # "heart and mediastinum are normal"
        elif phrase.qualities and not phrase.structures and not phrase.has_finding:
            phrase.structures = waiting or previous.structures  # "the aorta is calcified and tortuous"
        elif previous.quality_first:
            yield from _pairs(waiting, previous.qualities)  # "normal heart and mediastinum"
        if phrase.quality_first and not previous.structures and not previous.has_finding:
            yield from _pairs(phrase.structures, previous.qualities)  # "calcified and tortuous aorta"
        yield from _pairs(phrase.structures, phrase.qualities)
        waiting, previous = {}, phrase
    if previous.quality_first:
        yield from _pairs(waiting, previous.qualities)


def _phrases(clause: list[Term]) -> Iterator[_Phrase]:
    """A phrase ends with its item, at a finding, or where the next pair starts: "heart normal lungs clear"."""
    for item in items(clause):
        phrase = _Phrase()
        for term in item:
            if term.kind == "finding":
                # A quality just before a finding is the finding's: "large effusion".
                phrase.has_finding = not (phrase.structures and phrase.qualities)
                yield phrase
                phrase = _Phrase()
            elif term.kind in ("structure", "quality"):
                is_quality = term.kind == "quality"
                if phrase.structures and phrase.qualities and is_quality == phrase.quality_first:
                    yield phrase
                    phrase = _Phrase()
                if not phrase.structures and not phrase.qualities:
                    phrase.quality_first = is_quality
                (phrase.qualities if is_quality else phrase.structures).setdefault(term.name, term)
        if phrase.structures or phrase.qualities:
            yield phrase


def _pairs(structures: dict[str, Term], qualities: dict[str, Term]) -> Iterator[tuple[Term, Term]]:
    for structure in structures.values():
        for quality in qualities.values():
            if abs(structure.first_word - quality.first_word) <= _MOST_WORDS_APART:
                yield structure, quality
