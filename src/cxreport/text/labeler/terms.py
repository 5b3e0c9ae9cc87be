"""Cuts a report into clauses, and keeps of each only the terms that the word lists know."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from cxreport.text.findings import Status
from cxreport.text.labeler.phrases import Phrases
from cxreport.text.word_lists import word_table

# Archives wrap their lines, so a line's end closes a statement only where the layout says so.
_LINE_THAT_CLOSES = re.compile(
    r"""
    (?: ^[^\n]{0,40} (?=\n[ \t]*[A-Z])                       # a short line, before a capital
      | (?=\n[ \t]*(?:[A-Z][a-z]|[-*•\r\n]|\d+[.)]\s))       # before a sentence, a bullet or a blank line
    )\n""",
    re.MULTILINE | re.VERBOSE,
)
_LEFT_OPEN = re.compile(r"(?:[,:]|(?<!: )\b(?:of|or|and|no|not|without|for))\s*$", re.IGNORECASE)


@dataclass(slots=True)
class Term:
    """`kind` and `name` are the table and the key that list it in words/labeler/."""

    kind: str
    name: str
    start: int
    end: int  # with `start`, its span in characters
    first_word: int
    end_word: int  # with `first_word`, its span in words, known or not
    status: Status | None = Status.PRESENT  # None: named, but not asserted ("evaluate for pneumonia")


def clauses(text: str) -> Iterator[list[Term]]:
    clause: list[Term] = []
    for (kind, name), start, end, first_word, end_word in _phrases().find(_close_lines(text)):
        if kind == "stop":
            if clause:
                yield clause
            clause = []
        elif kind != "ignored":
            clause.append(Term(kind, name, start, end, first_word, end_word))
    if clause:
        yield clause


def items(clause: list[Term]) -> Iterator[list[Term]]:
    """The parts of a clause between its commas, "and"s and "with"s."""
    item: list[Term] = []
    for term in clause:
        if term.kind == "joint" and term.name != "or":
            yield item
            item = []
        else:
            item.append(term)
    yield item


def _close_lines(text: str) -> str:
    """Puts a full stop in place of each line break that ends a statement. Offsets stay as they are."""

    def closed(line: re.Match[str]) -> str:
        left_open = _LEFT_OPEN.search(text, max(line.end() - 12, 0), line.end())
        return line[0] if left_open else line[0][:-1] + "."

    return _LINE_THAT_CLOSES.sub(closed, text) if "\n" in text else text


@cache
def _phrases() -> Phrases[tuple[str, str]]:
    return Phrases(
        ((kind, name), patterns)
        for file in ("findings", "anatomy", "grammar")
        for kind, table in word_table(f"labeler/{file}").items()
        for name, patterns in table.items()
    )
