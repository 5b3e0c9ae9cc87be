"""Pairs each structure in a clause with what is said of it: "the heart is enlarged", "clear lungs"."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from cxreport.text.labeler.terms import Term, items

_MOST_WORDS_APART = 14
_ALSO_OF_FINDINGS = ("large", "increased", "prominent")


@dataclass(slots=True)
class _Phrase:
    """Terms are kept by name, which bounds the number of pairs however long the clause."""

    structures: dict[str, Term] = field(default_factory=dict)
    qualities: dict[str, Term] = field(default_factory=dict)
    quality_first: bool = False  # "normal heart", as against "heart is normal"
    has_finding: bool = False


def descriptions(clause: list[Term]) -> Iterator[tuple[Term, Term]]:
    """Gives (structure, quality) pairs."""
    if [term.name for term in clause] == ["negation", "modifier", "abnormal"]:
        yield replace(clause[1], name="chest"), clause[2]  # "no acute disease" leaves the chest unsaid
    waiting: dict[str, Term] = {}  # "the heart and ...", whose verb is still to come
    previous = _Phrase()
    for phrase in _phrases(clause):
        if phrase.structures and not phrase.qualities and not phrase.has_finding:
            waiting |= phrase.structures
            continue
        if phrase.structures and phrase.qualities and not phrase.quality_first:
            phrase.structures = waiting | phrase.structures  # "heart and mediastinum are normal"
        elif phrase.qualities and not phrase.structures and not phrase.has_finding:
            # "The aorta is calcified and tortuous", but not "normal heart, large habitus".
            phrase.structures = waiting or ({} if "normal" in previous.qualities else previous.structures)
        elif previous.quality_first:
            yield from _pairs(waiting, previous.qualities)  # "normal heart and mediastinum"
        if phrase.quality_first and not previous.structures and not previous.has_finding:
            yield from _pairs(phrase.structures, previous.qualities)  # "calcified and tortuous aorta"
        yield from _pairs(phrase.structures, phrase.qualities)
        waiting, previous = {}, phrase
    if previous.quality_first:
        yield from _pairs(waiting, previous.qualities)


def _phrases(clause: list[Term]) -> Iterator[_Phrase]:
    """A phrase ends with its item, at a finding, or at the next pair: "heart normal lungs clear"."""
    for item in items(clause):
        phrase = _Phrase()
        for term in item:
            if term.kind == "finding":
                phrase.qualities = {  # in "heart hidden by a large effusion", the heart is not large
                    name: quality
                    for name, quality in phrase.qualities.items()
                    if name not in _ALSO_OF_FINDINGS or term.first_word - quality.end_word > 2
                }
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
            measured = quality.name == "congested" and "normal" in qualities  # "engorgement is normal"
            if abs(structure.first_word - quality.first_word) <= _MOST_WORDS_APART and not measured:
                yield structure, quality
