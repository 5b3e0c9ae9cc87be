"""Tells whether a sentence has one of the forms in words/plain.toml.

The forms become one regular expression, in which each word is a single letter. Spelt out, it would take
several times as long to compile, and the first draft would wait for it.
"""

import re
from functools import cache

from cxreport.text.word_lists import word_table

_TOKEN = re.compile(r"[\w-]+|\S")
_MOST_TOKENS = 30
_PART_OF_A_FORM = re.compile(r"<(?P<entry>\w+)>|(?P<word>[\w-]+|[,;])|\{\d,\d\}")
_FIRST_LETTER = 0x100  # beyond any that a regular expression takes for a sign


def is_plain(sentence: str) -> bool:
    forms, letters = _grammar()
    tokens = _TOKEN.findall(sentence.lower().rstrip(". "))
    if len(tokens) > _MOST_TOKENS or not all(token in letters for token in tokens):
        return False
    return forms.fullmatch("".join(letters[token] for token in tokens)) is not None


@cache
def _grammar() -> tuple[re.Pattern[str], dict[str, str]]:
    """The expression for a sentence, and the letter of each word."""
    entries = word_table("plain")
    letters: dict[str, str] = {}

    @cache
    def expression(entry: str) -> str:
        forms = _PART_OF_A_FORM.sub(translated, "|".join(entries[entry]))
        return f"({forms})"

    def translated(part: re.Match[str]) -> str:
        if part["entry"]:
            return expression(part["entry"])
        if part["word"]:
            return letters.setdefault(part["word"], chr(_FIRST_LETTER + len(letters)))
        return part[0]

    return re.compile(expression("sentence").replace(" ", "").replace("(", "(?:")), letters
