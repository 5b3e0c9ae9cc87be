"""The things that a sentence speaks of, with those that mean the same clustered under one name."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from cxreport.text.findings import Status
from cxreport.text.gaps import is_placeholder
from cxreport.text.labeler import mentions
from cxreport.text.word_lists import word_set

_DENIALS = frozenset({"no", "not", "without", "negative"})
_NOT_ENTITIES = word_set("not_entities") | _DENIALS


def entities_of(words: Sequence[str]) -> list[str]:
    """The findings that the sentence states, and its noun phrases."""
    return list(dict.fromkeys((*_findings(words), *_phrases(words))))


def _findings(words: Sequence[str]) -> list[str]:
    """By the labeler's names, so "the heart is enlarged" is "Cardiomegaly". A side makes a second entity."""
    stated = [mention for mention in mentions(" ".join(words)) if mention.status is not Status.ABSENT]
    sided = (f"{mention.finding}, {mention.side}" for mention in stated if mention.side)
    return [*(mention.finding for mention in stated), *sided]


def _phrases(words: Sequence[str]) -> Iterator[str]:
    """A phrase is named by its last word, so "acute pneumonia" and "pneumonias" are both "pneumonia".

    What follows a denial is another entity: "no pneumonia".
    """
    prefix = ""
    for word, following in pairwise((*words, ".")):
        if word in _DENIALS:
            prefix = "no "
        elif _names_something(word) and not _names_something(following):
            yield prefix + _singular(word)


def _names_something(word: str) -> bool:
    return word[0].isalpha() and word not in _NOT_ENTITIES and not is_placeholder(word)


def _singular(word: str) -> str:
    if word.endswith("ies"):
        return word.removesuffix("ies") + "y"
    if word.endswith("sses"):
        return word.removesuffix("es")
    return word if word.endswith(("ss", "is", "us")) else word.removesuffix("s")
