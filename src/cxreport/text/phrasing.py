"""Plain sentences for findings, which say nothing but that a finding is there or is not."""

from collections.abc import Collection
from dataclasses import dataclass

from cxreport.text.findings import Side
from cxreport.text.word_lists import word_table


@dataclass(frozen=True, slots=True)
class _Wording:
    """words/phrasing.toml explains the fields."""

    name: str
    plural: str = ""
    sided: str = ""
    present: str = ""
    doubtful: str = ""
    headline: str = ""
    normal: str = ""


_WORDINGS = {finding: _Wording(**fields) for finding, fields in word_table("phrasing").items()}


def assertion(finding: str, side: Side | None = None, doubtful: bool = False) -> str:
    """For the findings section. The side is left out where a report would give none."""
    wording = _WORDINGS[finding]
    own_sentence = wording.doubtful if doubtful else wording.present
    if own_sentence:
        return own_sentence
    noun = _noun(wording, side)
    several = bool(wording.plural) and noun.endswith(wording.plural)
    verb = "may be" if doubtful else ("are" if several else "is")
    article = "a " if wording.plural and not several else ""
    return f"There {verb} {article}{noun}."


def headline(finding: str, side: Side | None = None, doubtful: bool = False) -> str:
    """For the impression: "Possible left pleural effusion."."""
    wording = _WORDINGS[finding]
    return f"{'possible ' if doubtful else ''}{wording.headline or _noun(wording, side)}.".capitalize()


def denial(findings: Collection[str]) -> str:
    """One sentence, for one finding or several."""
    wordings = [wording for finding, wording in _WORDINGS.items() if finding in findings]
    if len(wordings) == 1 and wordings[0].normal:
        return wordings[0].normal
    return f"No {either([wording.name for wording in wordings])}."


def denial_groups(findings: Collection[str]) -> list[list[str]]:
    """As a radiologist would part them: the heart has its own sentence, and the diseases share one."""
    ordered = [finding for finding in _WORDINGS if finding in findings]
    listed = [finding for finding in ordered if not _WORDINGS[finding].normal]
    return [[finding] for finding in ordered if finding not in listed] + ([listed] if listed else [])


def name_of(finding: str) -> str:
    return _WORDINGS[finding].name


def either(names: list[str]) -> str:
    """As in "a, b or c"."""
    return " or ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _noun(wording: _Wording, side: Side | None) -> str:
    if side is None or not wording.sided:
        return wording.name
    if side == "bilateral":
        return f"bilateral {wording.plural or wording.name}"
    return f"{wording.sided.replace('left', side)} {wording.name}"
