"""Finds the findings, the impression and the indication in a free-text report."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from cxreport.text.findings import Status
from cxreport.text.headers import blocks
from cxreport.text.labeler import blanket_negatives, mentions
from cxreport.text.lexicon import describes_film
from cxreport.text.sentences import split_sentences

Paragraphs = defaultdict[str, list[str]]
"""By the kind of their section."""

_MINOR = ("indication", "comparison", "context", "closing")
_PARAGRAPH_BREAK = re.compile(r"\n[ \t]*+\n")
_STATEMENT = re.compile(r"\b(?:is|are|no)\b", re.IGNORECASE)
_STOP_AT_LINE_END = re.compile(r"(?<=\.)[ \t]*+\n")
_ITEM_NUMBER = re.compile(r"(?:^|(?<=[.:] ))[ \t]{0,80}+(?P<number>\d\d?)[.)] +[A-Z]", re.MULTILINE)
_ITEM_ON_NEW_LINE = re.compile(r"\n[ \t]*+(?:[-*•] |(?=[A-Z][A-Za-z /&,]{2,40}:)|(?=\d\d?[.)] +[A-Z]))")


@dataclass(frozen=True)
class Report:
    findings: str = ""
    impression: str = ""
    indication: str = ""


def parse_report(free_text: str) -> Report:
    """Each section comes on one line. Technique, comparison, addenda and the like are left out."""
    report, asides = _paragraphs_by_kind(list(blocks(free_text)))
    # An addendum that stands first, with no rule below it, has taken the report with it.
    findings, impression, indication = (
        report[kind] or asides[kind] for kind in ("findings", "impression", "indication")
    )
    findings = findings or _untitled_findings(report, has_impression=bool(impression))
    return Report(_join(findings), _join(impression), _join(indication))


def _paragraphs_by_kind(parts: list[tuple[str, str]]) -> tuple[Paragraphs, Paragraphs]:
    """Those of the report as it was signed, and those of its addenda and wet reads."""
    report: Paragraphs = defaultdict(list)
    asides: Paragraphs = defaultdict(list)
    target = report
    section, last_number = "start", 0  # the section that a minor one may interrupt, and its last list item
    findings_have_a_header = any(kind in ("findings", "view", "organ") for kind, _ in parts)
    for kind, body in parts:
        target = {"aside": asides, "start": report}.get(kind, target)
        if section == "findings" and kind == "organ":
            kind = section
        elif section == "impression" and kind in _MINOR and (rest := _rest_of_list(body, last_number)):
            kind, body = section, rest

        if kind not in _MINOR:
            target["untitled" if kind == "start" else kind] += _paragraphs(body)
            numbers = _ITEM_NUMBER.findall(body)
            section, last_number = kind, int(numbers[-1]) if numbers else 0
        elif kind != "closing":
            # It is one paragraph long. What follows is the report itself, with no header of its own.
            if kind != "indication":
                body = _parted(body, _states_something)
            elif not findings_have_a_header:
                body = _parted(body, _reads_as_findings)
            paragraphs = _paragraphs(body)
            target[kind] += paragraphs[:1]
            resumes = section == "findings" and describes_film(" ".join(paragraphs[1:]))
            target["findings" if resumes else "untitled"] += paragraphs[1:]
    return report, asides


def _rest_of_list(body: str, last_number: int) -> str:
    """A recommendation may stand between two numbered impressions."""
    item = _ITEM_NUMBER.search(body)
    if item and last_number and int(item["number"]) == last_number + 1:
        return body[item.start() :]
    return ""


def _parted(body: str, is_report: Callable[[str], bool]) -> str:
    """Puts a blank line before a report that follows on the very next line."""
    paragraph, *others = _PARAGRAPH_BREAK.split(body)
    first, *rest = _STOP_AT_LINE_END.split(paragraph, maxsplit=1)
    return "\n\n".join([first, *rest, *others]) if rest and is_report(rest[0]) else body


def _states_something(text: str) -> bool:
    """A list of older exams does not."""
    return bool(_STATEMENT.search(text)) and describes_film(text)


def _reads_as_findings(text: str) -> bool:
    """A history names diseases too, but seldom in several sentences, and it seldom denies one."""
    stating = [one for one in split_sentences(text) if mentions(one) or blanket_negatives(one)]
    denies = any(mention.status is Status.ABSENT for mention in mentions(text))
    return len(stating) > 1 and (denies or bool(blanket_negatives(text)))


def _paragraphs(body: str) -> list[str]:
    return [text for part in _PARAGRAPH_BREAK.split(body) if (text := _unwrap(part))]


def _untitled_findings(report: Paragraphs, has_impression: bool) -> list[str]:
    # A letterhead has no full stop, and nor has a title's "PA and lateral".
    prose = [text for text in report["untitled"] + report["view"] if "." in text]
    if prose or report["organ"] or has_impression:
        return prose + report["organ"]
    return report["view"] or split_sentences(" ".join(report["comparison"]))[1:] or report["untitled"]


def _unwrap(paragraph: str) -> str:
    return _join([" ".join(item.split()) for item in _ITEM_ON_NEW_LINE.split("\n" + paragraph)])


def _join(parts: list[str]) -> str:
    """A part that ends with no mark gets a full stop, so that it stays a sentence of its own."""
    *others, last = [part for part in dict.fromkeys(parts) if any(map(str.isalnum, part))] or [""]
    return " ".join([*(part if part[-1] in ".:;,?!" else f"{part}." for part in others), last])
