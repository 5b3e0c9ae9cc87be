"""The words that belong in a report, as against names and the words of other languages."""

import re
from functools import lru_cache

from cxreport.text.gaps import is_placeholder
from cxreport.text.word_lists import word_set

MASK = "___"
WORD = re.compile(r"[^\W_]+")
GRAMMAR = word_set("links") | word_set("verbs") | word_set("clause_openers")

_CLINICAL = word_set("clinical")
_DESCRIPTIVE = word_set("descriptive")
_ORDINARY = word_set("ordinary") | word_set("view_titles") | _DESCRIPTIVE | GRAMMAR
_ORDINARY |= {word.lower() for word in word_set("capitalised") if word.isupper()}
_CLINICAL_ENDING = re.compile(
    r"\w{3}(?:osis|itis|ectasis|ectomy|otomy|ostomy|pathy|megaly|plasty|thorax|ocele)$"
)


def is_clinical(word: str) -> bool:
    """It names a part of the chest, a finding or a device."""
    return _listed(word.lower(), _CLINICAL) or _CLINICAL_ENDING.search(word.lower()) is not None


def describes_film(sentence: str) -> bool:
    """One descriptive word is not enough, as it could be a name."""
    words = WORD.findall(sentence.lower())
    return any(map(is_clinical, words)) or sum(_listed(word, _DESCRIPTIVE) for word in words) > 1


def is_english(text: str) -> bool:
    """At least half of its words belong in a report."""
    words = [word for word in WORD.findall(text) if word.isalpha()]
    return 2 * sum(map(is_ordinary, words)) >= len(words)


@lru_cache(maxsize=8192)
def is_ordinary(word: str) -> bool:
    return _listed(word.lower(), _ORDINARY) or is_clinical(word) or is_placeholder(word)


def _listed(word: str, words: frozenset[str]) -> bool:
    return word in words or word.removesuffix("s") in words
