"""The things that a sentence speaks of, with those that mean the same clustered under one name."""

from collections.abc import Sequence
from itertools import pairwise

from cxreport.text.gaps import is_placeholder
from cxreport.text.word_lists import word_set

_DENIALS = frozenset({"no", "not", "without", "negative"})
_NOT_ENTITIES = word_set("not_entities") | _DENIALS


def entities_of(words: Sequence[str]) -> list[str]:
    """A phrase is named by its last word, so "acute pneumonia" and "pneumonias" are both "pneumonia".

    What follows a denial is another entity: "no pneumonia".
    """
    entities, prefix = [], ""
    for word, following in pairwise((*words, ".")):
        if word in _DENIALS:
            prefix = "no "
        elif _names_something(word) and not _names_something(following):
            entities.append(prefix + _singular(word))
    return list(dict.fromkeys(entities))


def _names_something(word: str) -> bool:
    return word[0].isalpha() and word not in _NOT_ENTITIES and not is_placeholder(word)


def _singular(word: str) -> str:
    if word.endswith("ies"):
        return word.removesuffix("ies") + "y"
    if word.endswith("sses"):
        return word.removesuffix("es")
    return word if word.endswith(("ss", "is", "us")) else word.removesuffix("s")
