"""Makes readable sentences out of those with gaps: removed text, or words too rare to learn.

A model writes what it was shown, and "The XXXX are intact." is no use in a draft. But most sentences with a
gap describe an abnormality, so as much of each is kept as still reads as English.
"""

import re
from collections.abc import Callable, Sequence

from cxreport.text.word_lists import word_list, word_set

_PLACEHOLDER = re.compile(r"xxxx|__", re.IGNORECASE)
_RESTORED = dict(entry.split(" -> ") for entry in word_list("restored"))
_RESTORABLE = re.compile(rf"\b(?:{'|'.join(_RESTORED)})\b", re.IGNORECASE)
_VERBS = word_set("verbs")
_CLAUSE_OPENERS = word_set("clause_openers")
_LINKS = word_set("links") | _VERBS | _CLAUSE_OPENERS
_SHORTEST_CLAUSE = 3


def is_placeholder(word: str) -> bool:
    """IU X-ray marks removed text with XXXX; MIMIC-CXR and our own scrubber with ___."""
    return _PLACEHOLDER.search(word) is not None


def restore(text: str) -> str:
    """Puts back the ordinary words that IU X-ray lost, where their neighbours leave no doubt."""
    return _RESTORABLE.sub(lambda found: _RESTORED[found[0].lower()], text) if "XXXX" in text else text


def mend(words: Sequence[str], known: Callable[[str], bool], max_words: int) -> list[str]:
    """The sentence in known words alone, or nothing where no sound sentence is left."""
    gaps = sum(not known(word) for word in words)
    if not gaps and len(words) <= max_words:
        return list(words)
    if 2 * gaps >= len(words):
        return []
    kept: list[str] = []
    for place, word in enumerate(words):
        following = words[place + 1] if place + 1 < len(words) else ""
        if len(kept) == max_words or not (known(word) or _could_be_qualified(following)):
            return _leading_clause(kept, rest=words[place:])
        if known(word):
            kept.append(word)
        elif kept and kept[-1] in ("a", "an"):
            kept[-1] = "an" if following[0] in "aeiou" else "a"
    return kept


def _could_be_qualified(word: str) -> bool:
    """A gap before such a word held an adjective, which the sentence can do without."""
    return (word[:1].isalnum() or is_placeholder(word)) and word not in _LINKS


def _leading_clause(words: list[str], rest: Sequence[str]) -> list[str]:
    """Cuts off the phrase that was begun last, unless the sentence's verb would go with it."""
    end = max((place for place, word in enumerate(words) if word in _CLAUSE_OPENERS), default=0)
    clause = words[:end]
    while clause and clause[-1] in _LINKS:
        clause.pop()
    loses_verb = _VERBS.isdisjoint(clause) and not _VERBS.isdisjoint([*words[len(clause) :], *rest])
    return [] if loses_verb or len(clause) < _SHORTEST_CLAUSE else clause
