"""Makes one report out of each slot's candidate sentences."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from cxreport.models.contract import Written
from cxreport.text.vocabulary import END, START

Gram = tuple[int, ...]

LONGEST_GRAM = 2
GRAM_COST = 0.25  # an n-gram is worth writing if it is likelier than this


class Candidate(NamedTuple):
    slot: int
    sentence: Written
    weight: float  # a slot's weights sum to 1


def without_repeats(sentences: Iterable[Written]) -> list[Written]:
    first: dict[tuple[int, ...], Written] = {}
    for sentence in sentences:
        first.setdefault(sentence.words, sentence)
    return list(first.values())


def consensus(candidates: Sequence[Candidate]) -> list[Written]:
    """One sentence a slot, chosen so that the report shares most n-grams with all the candidates."""
    expected: defaultdict[Gram, float] = defaultdict(float)
    for _, sentence, weight in candidates:
        for gram, count in _grams(sentence.words):
            expected[gram] += count * weight

    def gain(option: tuple[int, Written]) -> tuple[bool, float]:
        sentence = option[1]
        grams = _grams(sentence.words)
        return sentence.finished, sum(min(n, max(expected[gram], 0)) - GRAM_COST * n for gram, n in grams)

    options = list(dict.fromkeys((slot, sentence) for slot, sentence, _ in candidates))
    chosen: dict[int, Written] = {}
    while options:
        slot, best = max(options, key=gain)
        chosen[slot] = best
        for gram, count in _grams(best.words):
            expected[gram] -= count
        options = [option for option in options if option[0] != slot and option[1].words != best.words]
    return [chosen[slot] for slot in sorted(chosen)]


@lru_cache(maxsize=4096)
def _grams(words: tuple[int, ...]) -> tuple[tuple[Gram, int], ...]:
    marked = (START, *words, END)
    grams = Counter(
        marked[start : start + n] for n in range(1, LONGEST_GRAM + 1) for start in range(len(marked) - n + 1)
    )
    return tuple(grams.items())
