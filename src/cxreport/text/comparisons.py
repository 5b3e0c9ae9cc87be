"""Tells whether a sentence refers to an earlier study, which a draft made from one study cannot know."""

from functools import cache

from cxreport.text.labeler.phrases import Phrases
from cxreport.text.word_lists import word_table


def compares(sentence: str) -> bool:
    return any(comparing for comparing, *_ in _phrases().find(sentence))


@cache
def _phrases() -> Phrases[bool]:
    words = word_table("comparisons")
    return Phrases([(True, words["comparing"]), (False, words["lookalikes"])])
