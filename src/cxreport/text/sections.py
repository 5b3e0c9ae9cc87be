"""Finds the findings, the impression and the indication in a free-text report."""

import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise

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
_SENTENCE_START = re.compile(
    r"(?<=\.)(?<!\b[A-Z]\.)(?<!\b[DM][Rrs]\.)\s++"  # after a full stop, unless an initial's or a title's
    r"|\n[ \t]*+(?=[A-Z][a-z])"
)
_ABOUT_EXAMS = re.compile(
    r"\b(?:compar|prior|previous|availab|obtain|view|radiograph|x-?ray|film|exam|stud[yi]|imag|CT\b)",
    re.IGNORECASE,
)
_NONE = re.compile(r"\s*+(?:none|no|not|nil|n/?a)\b", re.IGNORECASE)
_RECALLS = re.compile(r"\b(?:showed|showing|revealed)\b", re.IGNORECASE)  # "CT of May showed a mass"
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


def parse_sections(findings: str, impression: str) -> Report:
    """For sections that came apart, as in a table's columns. They may still hold headers or an addendum."""
    if not (findings or impression):
        return Report()
    return parse_report(f"FINDINGS:\n{findings}\n\nFINAL REPORT:\nIMPRESSION:\n{impression}")


def _paragraphs_by_kind(parts: list[tuple[str, str]]) -> tuple[Paragraphs, Paragraphs]:
    """Those of the report as it was signed, and those of its addenda and wet reads."""
    report: Paragraphs = defaultdict(list)
    asides: Paragraphs = defaultdict(list)
    target = report
    section, last_number = "start", 0  # the section that a minor one may interrupt, and its last list item
    findings_have_a_header = any(kind in ("findings", "view", "organ") for kind, _ in parts)
    for kind, body in parts:
        amid_the_report = target is report and report["findings"] and section in ("findings", "impression")
        if kind == "start" and amid_the_report and _states_a_finding(body):
            kind = section  # a rule within a section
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
                body = _parted_from_exams(body, names_an_exam=kind == "comparison" and not _NONE.match(body))
            elif not findings_have_a_header:
                body = _parted_from_history(body)
            paragraphs = _paragraphs(body)
            target[kind] += paragraphs[:1]
            resumes = section == "findings" and describes_film(" ".join(paragraphs[1:]))
            target["findings" if resumes else "untitled"] += paragraphs[1:]
    return report, asides


def _rest_of_list(body: str, last_number: int) -> str:
    """A recommendation may stand between two numbered impressions."""
    item = _ITEM_NUMBER.search(body)
    if (
        item
        and last_number
        and int(item["number"]) == last_number + 1
        and describes_film(body[item.start() :])
    ):
        return body[item.start() :]
    return ""


def _parted_from_exams(body: str, names_an_exam: bool) -> str:
    """Puts a blank line before findings that run on from a comparison or a technique."""
    paragraph, *others = _PARAGRAPH_BREAK.split(body.strip())
    starts = [gap.end() for gap in _SENTENCE_START.finditer(paragraph)]
    for start, end in pairwise([*starts, len(paragraph)]):
        sentence = paragraph[start:end]
        if names_an_exam and _RECALLS.search(sentence):
            continue
        if _states_a_finding(sentence) or (describes_film(sentence) and not _ABOUT_EXAMS.search(sentence)):
            rest = paragraph[start:]
            is_report = _STATEMENT.search(rest) or _states_a_finding(rest)  # a list of older exams is none
            return "\n\n".join([paragraph[:start], rest, *others]) if is_report else body
    return body


def _parted_from_history(body: str) -> str:
    """Puts a blank line before findings that follow on the very next line."""
    paragraph, *others = _PARAGRAPH_BREAK.split(body)
    first, *rest = _STOP_AT_LINE_END.split(paragraph, maxsplit=1)
    return "\n\n".join([first, *rest, *others]) if rest and _reads_as_findings(rest[0]) else body


def _states_a_finding(text: str) -> bool:
    return bool(mentions(text) or blanket_negatives(text))


def _reads_as_findings(text: str) -> bool:
    """A history names diseases too, but seldom in several sentences, and it seldom denies one."""
    stating = [one for one in split_sentences(text) if _states_a_finding(one)]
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
