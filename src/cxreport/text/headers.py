"""Cuts a free-text report at its headers. words/headers.txt lists them, and the kinds of section."""

import difflib
import html
import re
from collections.abc import Iterator
from functools import lru_cache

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
      # Electronically signed by Al Poe
      ^[ \t*#=-]{0,80}+ (?P<signed> (?=[A-Z]) (?i:electronically[ ]signed|(?:signed|dictated)[ ]by) )
      (?=[ ][A-Za-z]) (?![ ](?i:by)[ ]?:)
      # Findings
    | ^[ \t*#=-]{0,80}+ (?P<alone> [A-Za-z][A-Za-z ()/&]{2,40}+ ) [ \t*=.-]{0,80}+ $
      # FINDINGS - The heart
    | ^[ \t*#]{0,80}+ (?P<dashed> [A-Za-z][A-Za-z ]{2,30}+ ) (?:[-\u2013;]|(?<=[A-Z])\.)[ ]
      # Findings: The heart
    | (?: ^[ \t*#]{0,80}+ | (?<=[.;][ ]) | (?<=[ ]{2}) | (?<=\t) )
      (?P<titled> (?:\d[ -]?)?[A-Za-z][A-Za-z0-9 ,/&()'_#-]{1,70}+ ) \**:\**
      # __________
    | (?P<rule> ^[ \t]{0,80}+ [_=*-]{10,}+ [ \t]*+ $ )
    """,
    re.MULTILINE | re.VERBOSE,
)
_KINDS_OF_FORMS = {"rule": "start", "signed": "closing"}  # the other forms have a name to look up
# As in "BIG HEART IMPRESSION: ...", where no full stop shows that a header starts.
_MAIN_HEADER_IN_LINE = re.compile(
    r"(?<=[ .])(?<!AND )(?<!CLINICAL )(?<!FINDINGS )(?=(?:FINDINGS|IMPRESSION|CONCLUSION):)"
    r"|(?<=[a-z] )(?<!and )(?<![Cc]linical )(?=(?:Findings|Impression):)"
)
# As HL7, a database dump and HTML spell it.
_WRITTEN_LINE_END = re.compile(
    r"\\\.br\\|(?:\\r)?\\n(?!odul|ormal)"  # but "mass\nodule" has a backslash for "or"
    r"|(?i:(?:</div>\s{0,80}+(?=<div))?</?(?:br|p|div|li|tr|h\d)(?: [^<>]{0,200}+|/)?>)"
)
_HTML_STYLE = re.compile(
    r"<style\b[^<]*+</style>"
    r"|</?(?:html|head|body|table|thead|tbody|ol|ul|b|i|u|em|strong|span|font|o:p)(?: [^<>]{0,200}+)?>",
    re.IGNORECASE,
)
_HTML_CELL = re.compile(r"</?t[dh](?: [^<>]{0,200}+)?>", re.IGNORECASE)
_HTML_ENTITY = re.compile(r"&#?\w{2,8};")  # html.unescape alone would take "PA&LAT&notes" for one too


def blocks(report: str) -> Iterator[tuple[str, str]]:
    """Each header's kind, and the text up to the next. What precedes them all has the kind "start"."""
    text = _MAIN_HEADER_IN_LINE.sub("\n", _ADDENDUM.sub("\nADDENDUM:", "\n".join(_plain_lines(report))))
    kind, start = "start", 0
    for header in _HEADER.finditer(text):
        form = str(header.lastgroup)
        new = _KINDS_OF_FORMS.get(form) or _kind(header[form])
        if form == "rule" and not text[start : header.start()].strip():
            start = header.end()  # it only underlines a header
        elif new and _starts_section(new, header, within=kind):
            yield kind, text[start : header.start()]
            kind, start = new, header.start() if new == "organ" else header.end()
    yield kind, text[start:]


def _plain_lines(report: str) -> list[str]:
    text = _HTML_CELL.sub(" ", _HTML_STYLE.sub("", _WRITTEN_LINE_END.sub("\n", report)))
    return _HTML_ENTITY.sub(lambda entity: html.unescape(entity[0]), text).replace("\u00a0", " ").splitlines()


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
    return header[str(header.lastgroup)][0].isupper() and (weighty or not mid_sentence)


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
