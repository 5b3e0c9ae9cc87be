"""Cuts report text into sentences."""

import re

_BREAK = "\0"  # put where a sentence ends
_PARAGRAPH_OR_BULLET = re.compile(r"\n[^\S\n]*(?:\n|[-*•][^\S\n])|\A[^\S\n]*[-*•][^\S\n]")
# "2.", "2)" or "(2)", but not "2.5"
_ITEM_NUMBER = re.compile(r"(?:(?<![^\s\0])|(?<=[A-Za-z]\.))\(?(\d{1,2})(?:\.\)?|\))(?![\d.,])")
_STOP = re.compile(
    r"""
      (?P<abbreviation> \b(?: (?i:drs?|mrs?|prof)\.(?:\ [A-Z]\.){0,2} | (?:Ms|St)\.
                            | (?i:vs|e\.g|i\.e|approx|cf|incl)\. | (?i:[ap]\.m|etc|m\.d)\.(?=\ [a-z(]) ))
    | [.!](?=[\ \0]|$)
    | (?<=\w)\?(?=\ )                   # "effusion? No", but not "opacity ?pneumonia"
    | (?<=[a-z]{2})\.(?=[A-Z][a-z])     # "clear.The heart"
    """,
    re.VERBOSE,
)
_WORD = re.compile(r"\w")


def split_sentences(text: str) -> list[str]:
    """Each keeps its own full stop. List numbers and bullets are dropped, and a hard wrap is a space."""
    text = _break_at_items(_PARAGRAPH_OR_BULLET.sub(_BREAK, text))
    text = " ".join(text.split())
    text = _STOP.sub(lambda stop: stop[0] if stop["abbreviation"] else stop[0] + _BREAK, text)
    return [piece.strip() for piece in text.split(_BREAK) if _WORD.search(piece)]


def _break_at_items(text: str) -> str:
    """A number starts an item after a full stop, or where it continues a list. "Rib 2." does neither."""
    expected = None

    def replace(item: re.Match[str]) -> str:
        nonlocal expected
        before = text[max(item.start() - 40, 0) : item.start()]
        after = text[item.end() : item.end() + 40].lstrip()
        number = int(item[1])
        opens_sentence = before.rstrip()[-1:] in ("", ".", ":", _BREAK)
        opens_line = number == 1 and before.rstrip(" \t").endswith("\n") and after[:1].isupper()
        if not (opens_sentence or opens_line or (number == expected and after[:1].isalpha())):
            return item[0]
        expected = number + 1
        return _BREAK

    return _ITEM_NUMBER.sub(replace, text)
