"""Finds the findings, the impression and the indication in a free-text report."""

import difflib
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from cxreport.text.lexicon import describes_film
from cxreport.text.sentences import split_sentences
from cxreport.text.word_lists import word_list, word_set

_KINDS = {
    name: kind
    for kind, names in (entry.split(": ") for entry in word_list("headers"))
    for name in names.split(", ")
}
_VIEW_WORDS = word_set("view_titles")
_ADDENDUM = re.compile(
    r"^[ \t*#=-]{0,80}+(?:ADDENDUM|Addendum)(?=[ \t]*+(?:[:#*(\d]|$|(?i:by|begins|dated)\b))"
    r"|(?<=[a-z.] )ADDENDUM:",
    re.MULTILINE,
)
_HEADER = re.compile(
    r"""
      ^[ \t*#=-]{0,80}+ (?P<signed> (?=[A-Z]) (?i:electronically[ ]signed|(?:signed|dictated)[ ]by) )
      (?=[ ][A-Za-z]) (?![ ](?i:by)[ ]?:)
    | ^[ \t*#=-]{0,80}+ (?P<alone> [A-Za-z][A-Za-z ()/&]{2,40}+ ) [ \t*=.-]{0,80}+ $
    | ^[ \t*#]{0,80}+ (?P<dashed> [A-Za-z][A-Za-z ]{2,30}+ ) (?:[-\u2013;]|(?<=[A-Z])\.)[ ]
    | (?: ^[ \t*#]{0,80}+ | (?<=[.;][ ]) | (?<=[ ]{2}) | (?<=\t) )
      (?P<titled> (?:\d[ -]?)?[A-Za-z][A-Za-z0-9 ,/&()'_#-]{1,70}+ ) \**:\**
    | (?P<rule> ^[ \t]{0,80}+ [_=*-]{10,}+ [ \t]*+ $ )
    """,
    re.MULTILINE | re.VERBOSE,
)
_MAIN_HEADER_IN_LINE = re.compile(
    r"(?<=[ .])(?<!AND )(?<!CLINICAL )(?<!FINDINGS )(?=(?:FINDINGS|IMPRESSION|CONCLUSION):)"
    r"|(?<=[a-z] )(?<!and )(?<![Cc]linical )(?=(?:Findings|Impression):)"
)
_WRITTEN_LINE_END = re.compile(r"\\\.br\\|<br ?/?>", re.IGNORECASE)  # as HL7 and HTML spell it
_PARAGRAPH_BREAK = re.compile(r"\n[ \t]*+\n")
_STATEMENT = re.compile(r"\b(?:is|are|no)\b", re.IGNORECASE)  # which a list of older exams lacks
_STOP_AT_LINE_END = re.compile(r"(?<=\.)[ \t]*+\n")
_ITEM_ON_NEW_LINE = re.compile(r"\n[ \t]*+(?:[-*•] |(?=[A-Z][A-Za-z /&,]{2,40}:)|(?=\d\d?[.)] +[A-Z]))")


@dataclass(frozen=True)
class Report:
    findings: str = ""
    impression: str = ""
    indication: str = ""


def parse_report(free_text: str) -> Report:
    """Each section comes on one line. Technique, comparison, addenda and the like are left out."""
    report: defaultdict[str, list[str]] = defaultdict(list)
    asides: defaultdict[str, list[str]] = defaultdict(list)
    target, previous = report, "start"
    lines = _WRITTEN_LINE_END.sub("\n", free_text.replace("\u00a0", " ")).splitlines()
    text = _MAIN_HEADER_IN_LINE.sub("\n", _ADDENDUM.sub("\nADDENDUM:", "\n".join(lines)))
    for kind, body in _blocks(text):
        target = {"aside": asides, "start": report}.get(kind, target)
        paragraphs = _paragraphs(kind, body)
        if kind in ("indication", "comparison", "context"):
            # These are one paragraph long. What follows is the report itself, with no header of its own.
            target[kind] += paragraphs[:1]
            resumes = previous == "findings" and describes_film(" ".join(paragraphs[1:]))
            target["findings" if resumes else "untitled"] += paragraphs[1:]
        else:
            target["untitled" if kind == "start" else kind] += paragraphs
            previous = kind

    # An addendum that stands first, with no rule below it, has taken the report with it.
    findings, impression, indication = (
        report[kind] or asides[kind] for kind in ("findings", "impression", "indication")
    )
    findings = findings or _untitled_findings(report, has_impression=bool(impression))
    return Report(_join(findings), _join(impression), _join(indication))


def before_addendum(section: str) -> str:
    """For a section that came by itself, as in a column of a table."""
    return _ADDENDUM.split(section, maxsplit=1)[0].strip() or section


def _paragraphs(kind: str, body: str) -> list[str]:
    parts = _PARAGRAPH_BREAK.split(body)
    if kind in ("comparison", "context"):  # the report may follow on the very next line
        first, *rest = _STOP_AT_LINE_END.split(parts[0], maxsplit=1)
        if rest and _STATEMENT.search(rest[0]) and describes_film(rest[0]):
            parts[:1] = first, *rest
    return [text for part in parts if (text := _unwrap(part))]


def _untitled_findings(report: dict[str, list[str]], has_impression: bool) -> list[str]:
    # A letterhead has no full stop, and nor has a title's "PA and lateral".
    prose = [text for text in report["untitled"] + report["view"] if "." in text]
    if prose or report["organ"] or has_impression:
        return prose + report["organ"]
    return report["view"] or split_sentences(" ".join(report["comparison"]))[1:] or report["untitled"]


def _blocks(text: str) -> Iterator[tuple[str, str]]:
    """Each header's kind, and the text up to the next."""
    kind, start = "start", 0
    for header in _HEADER.finditer(text):
        form = header.lastgroup
        new = {"rule": "start", "signed": "closing"}.get(form or "") or _kind(header[form or 0])
        if form == "rule" and not text[start : header.start()].strip():
            start = header.end()  # it only underlines a header
        elif new and _starts_section(new, header, within=kind):
            yield kind, text[start : header.start()]
            kind, start = new, header.start() if new == "organ" else header.end()
    yield kind, text[start:]


def _starts_section(kind: str, header: re.Match[str], within: str) -> bool:
    if kind in ("view", "organ"):
        return header.lastgroup == "titled" and within not in ("findings", "impression", "aside")
    if header.lastgroup == "signed":
        return within == "impression"  # elsewhere the report may go on below it
    if header.lastgroup in ("titled", "rule"):
        return True
    # With no colon it may be no header: a hard wrap can leave "COMPARISON" or "findings." alone on a line.
    line_above = header.string[max(header.start() - 80, 0) : header.start()].removesuffix("\n").rstrip(" ")
    mid_sentence = line_above[-1:].isalpha() or line_above.endswith(",")
    weighty = kind in ("findings", "impression", "aside") and "." not in header[0]
    return header[header.lastgroup or 0][0].isupper() and (weighty or not mid_sentence)


@lru_cache(maxsize=4096)
def _kind(header: str) -> str | None:
    words = re.findall("[a-z]+", header.lower().replace("(s)", ""))
    name = " ".join(words)
    if name in _KINDS:
        return _KINDS[name]
    if words and _VIEW_WORDS.issuperset(words):
        return "view"
    if len(name) < 7 or len(words) > 3:
        return None
    alike = (known for known in _KINDS if known[0] == name[0] and abs(len(known) - len(name)) <= 2)
    misspelt = difflib.get_close_matches(name, alike, n=1, cutoff=0.84)
    return _KINDS[misspelt[0]] if misspelt else None


def _unwrap(paragraph: str) -> str:
    return _join([" ".join(item.split()) for item in _ITEM_ON_NEW_LINE.split("\n" + paragraph)])


def _join(parts: list[str]) -> str:
    """A part that ends with no mark gets a full stop, so that it stays a sentence of its own."""
    *others, last = [part for part in dict.fromkeys(parts) if any(map(str.isalnum, part))] or [""]
    return " ".join([*(part if part[-1] in ".:;,?!" else f"{part}." for part in others), last])
