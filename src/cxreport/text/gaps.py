"""Makes readable sentences out of those with gaps: removed text, or words too rare to learn.

A model writes what it was shown, and "The XXXX are intact." is no use in a draft. But most sentences with a
gap describe an abnormality, so as much of each is kept as still reads as English.
"""

import re
from collections.abc import Callable, Sequence
from itertools import groupby

from cxreport.text.word_lists import word_list, word_set

_RESTORED = dict(entry.split(" -> ") for entry in word_list("restored"))
_RESTORABLE = re.compile(rf"\b(?:{'|'.join(_RESTORED)})\b", re.IGNORECASE)
_VERBS = word_set("verbs")
_CLAUSE_OPENERS = word_set("clause_openers")
_LINKS = word_set("links") | _VERBS | _CLAUSE_OPENERS
_SHORTEST_CLAUSE = 3


def is_placeholder(word: str) -> bool:
    """IU X-ray marks removed text with XXXX; MIMIC-CXR and our own scrubber with ___."""
    return "__" in word or "xxxx" in word.lower()


def restore(text: str) -> str:
    """Puts back the ordinary words that IU X-ray lost, where their neighbours leave no doubt."""
    return _RESTORABLE.sub(lambda found: _RESTORED[found[0].lower()], text) if "XXXX" in text else text


def mend(words: Sequence[str], known: Callable[[str], bool], max_words: int) -> list[str]:
    """The sentence in known words alone, or nothing where no sound sentence is left."""
    gaps = [not known(word) for word in words]
    if not any(gaps) and len(words) <= max_words:
        return list(words)
    if 2 * sum(gaps) >= len(words):
        return []
    for place in range(1, len(words)):
        gaps[place] |= gaps[place - 1] and words[place] in ("mm", "cm")  # a unit goes with its number

    kept: list[str] = []
    place = 0
    for is_gap, run in groupby(gaps):
        start, place = place, place + len(list(run))
        following = words[place] if place < len(words) else ""
        if not is_gap:
            kept += words[start:place]
        elif not _was_adjective(kept[-1] if kept else "", place - start, following):
            return _leading_clause(kept[:max_words], rest=words[start:])
        elif kept and kept[-1] in ("a", "an"):
            kept[-1] = "an" if following[0] in "aeiou" else "a"
    return kept if len(kept) <= max_words else _leading_clause(kept[:max_words], rest=kept[max_words:])


def _was_adjective(before: str, length: int, after: str) -> bool:
    """Then the sentence can do without it. A long gap within a phrase is likely to hide that phrase's end."""
    return after[:1].isalnum() and after not in _LINKS and (length == 1 or not before or before in _LINKS)


def _leading_clause(words: list[str], rest: Sequence[str]) -> list[str]:
    """Cuts off the phrase that was begun last, unless the sentence's verb would go with it."""
    end = max((place for place, word in enumerate(words) if word in _CLAUSE_OPENERS), default=0)
    clause = words[:end]
    while clause and clause[-1] in _LINKS:
        clause.pop()
    loses_verb = _VERBS.isdisjoint(clause) and not _VERBS.isdisjoint([*words[len(clause) :], *rest])
    return [] if loses_verb or len(clause) < _SHORTEST_CLAUSE else clause
