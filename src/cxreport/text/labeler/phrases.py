"""Finds the phrases of a word list in a text, in one pass."""

import re
from collections.abc import Iterable, Iterator
from itertools import product
from typing import Any

# Hyphens and apostrophes only part words, so "air-space" and "air space" are one phrase.
_WORD = re.compile(r"\d+(?:\.\d+)?|[^\W\d_]+|[.,;:!?/]")
_CHOICE = re.compile(r"\{([^{}]*)\}")
_MEANING = ""  # the key under which a node of the tree holds the meaning of the phrase that ends there


def spellings(pattern: str) -> Iterator[str]:
    """Expands braces as a shell does: "{o,}edema" is "oedema" and "edema"."""
    choices = [part.split(",") if odd % 2 else [part] for odd, part in enumerate(_CHOICE.split(pattern))]
    return map("".join, product(*choices))


class Phrases[T]:
    """A tree of words. Letter case is ignored, and of two phrases that start together the longer wins."""

    def __init__(self, entries: Iterable[tuple[T, Iterable[str]]]) -> None:
        self._root: dict[str, Any] = {}
        for meaning, patterns in entries:
            for pattern in patterns:
                for phrase in spellings(pattern):
                    self._add(phrase, meaning)

    def _add(self, phrase: str, meaning: T) -> None:
        node = self._root
        for word in phrase.split():
            node = node.setdefault(word, {})
        if node.setdefault(_MEANING, meaning) != meaning:
            raise ValueError(f"The word lists give '{phrase}' two meanings.")

    def find(self, text: str) -> Iterator[tuple[T, int, int, int, int]]:
        """Gives each phrase's meaning, its span in characters, and its span in words."""
        matches = list(_WORD.finditer(text))
        words = [match[0].lower() for match in matches]
        words.append(" ")  # in no phrase, so it stops the walk at the end of the text
        end = 0
        for first, word in enumerate(words):
            if first < end or word not in self._root:
                continue
            node, after = self._root[word], first + 1
            while node is not None:
                if _MEANING in node:
                    meaning, end = node[_MEANING], after
                node = node.get(words[after])
                after += 1
            if end > first:
                yield meaning, matches[first].start(), matches[end - 1].end(), first, end
