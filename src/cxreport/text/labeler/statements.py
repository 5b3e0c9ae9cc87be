"""What a clause says of each finding, by name or by describing a structure."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from cxreport.text.findings import ABNORMAL, OTHER_FINDINGS, Side, Status
from cxreport.text.labeler.anatomy import descriptions
from cxreport.text.labeler.scope import apply_cues
from cxreport.text.labeler.sides import sides_in
from cxreport.text.labeler.terms import Term
from cxreport.text.word_lists import word_table

_MEANINGS = word_table("labeler/meanings")
_NAMES = {finding: [finding] for finding in ABNORMAL + OTHER_FINDINGS} | _MEANINGS["compound"]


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


def statements(report: Iterable[list[Term]]) -> Iterator[Mention | BlanketNegative]:
    for clause in report:
        apply_cues(clause)
        sides = sides_in(clause)
        named = list(_named(clause, sides))
        yield from named
        already = {(mention.finding, mention.status) for mention in named}
        partial = any(term.name == "remainder" for term in clause)  # "the lungs are otherwise clear"
        for structure, quality in descriptions(clause):
            for said in _described(structure, quality, sides.get(structure.start)):
                is_new = isinstance(said, Mention) and (said.finding, said.status) not in already
                if is_new or (isinstance(said, BlanketNegative) and not partial):
                    yield said


def _named(clause: list[Term], sides: dict[int, Side]) -> Iterator[Mention]:
    for index, term in enumerate(clause):
        if term.name in _NAMES and term.status is not None and not _lies_elsewhere(clause, index):
            for finding in _NAMES[term.name]:
                side = _side(finding, sides.get(term.start))
                yield Mention(finding, term.status, term.start, term.end, side)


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
    before = clause[max(index - 1, 0) : index]
    after = [site for site in clause[index + 1 : index + 3] if site.kind != "side"][:1]
    sites = [site for site in before if term.first_word - site.end_word <= 1]  # "soft tissue edema"
    sites += [site for site in after if 1 <= site.first_word - term.end_word <= 4]  # "mass in the neck"
    return any(term.name in _MEANINGS["structure"].get(site.name, {}).get("excludes", ()) for site in sites)


def _side(finding: str, side: Side | None) -> Side | None:
    return None if finding in _MEANINGS["midline"] else side
