"""Makes one report out of each slot's candidate sentences.

Slots are written independently, so their likeliest sentences tend to say the same thing several times.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from cxreport.models.contract import FINDINGS, IMPRESSION, Written
from cxreport.text.findings import Side, Status
from cxreport.text.labeler import blanket_negatives, mentions
from cxreport.text.vocabulary import END, START, Vocabulary

Gram = tuple[int, ...]
Stated = frozenset[tuple[str, Side | None]]

LONGEST_GRAM = 4
GRAM_COST = 0.33  # an n-gram is worth writing if n times its probability is above this
LEAST_SHARE = 0.05  # of its slot's likeliest sentence; below this a sentence does not stand


class Ballot(NamedTuple):
    """The candidates for one slot."""

    sentences: Sequence[Written]
    weights: Sequence[float]  # they sum to 1
    planned: Stated | None  # the findings that the slot is meant to state, if that was decided


class _Content(NamedTuple):
    grams: Counter[Gram]
    stated: Stated
    denied: frozenset[str]
    cleared: frozenset[str]  # denied without being named, as by "the lungs are clear"

    def adds_to(self, other: _Content) -> bool:
        """Whether this neither repeats nor contradicts the other."""
        if self.stated:
            return not self.stated <= other.stated
        present = _names(other.stated)
        return not (self.denied & (other.denied | present) or self.cleared & (other.cleared | present))


def without_repeats(sentences: Iterable[Written]) -> list[Written]:
    first: dict[tuple[int, ...], Written] = {}
    for sentence in sentences:
        first.setdefault(sentence.words, sentence)
    return list(first.values())


def each_in_turn(ballots: Sequence[Ballot]) -> list[list[Written]]:
    """A report from every slot's first candidate, another from the second, and so on."""
    return [without_repeats(row) for row in zip(*(ballot.sentences for ballot in ballots), strict=True)]


def consensus(ballots: Sequence[Ballot], vocabulary: Vocabulary) -> list[Written]:
    """The sentences that share most n-grams with all the candidates, and no more of them than slots."""
    sections = ([one for one in ballots if one.sentences[0].section == own] for own in (FINDINGS, IMPRESSION))
    return without_repeats(sentence for section in sections for sentence in _elect(section, vocabulary))


def _elect(ballots: Sequence[Ballot], vocabulary: Vocabulary) -> list[Written]:
    content = {one: _content(one.words, vocabulary) for ballot in ballots for one in ballot.sentences}
    expected: defaultdict[Gram, float] = defaultdict(float)
    places: defaultdict[Written, list[tuple[int, float]]] = defaultdict(list)
    for place, ballot in enumerate(ballots):
        for sentence, weight in _standing(ballot, content).items():
            places[sentence].append((place, weight))
            for gram, count in content[sentence].grams.items():
                expected[gram] += count * weight

    worth = {gram: min(1, count) * len(gram) for gram, count in expected.items()}

    def merit(sentence: Written) -> tuple[bool, bool, float]:
        own = content[sentence]
        gain = sum(map(worth.__getitem__, own.grams)) - GRAM_COST * own.grams.total()
        return sentence.finished, bool(own.stated), gain

    chosen: list[Written] = []
    options = list(places)
    while options and len(chosen) < len(ballots):
        chosen.append(best := max(options, key=merit))
        worth.update(dict.fromkeys(content[best].grams, 0))
        options = [one for one in options if one != best and content[one].adds_to(content[best])]
    return sorted(chosen, key=lambda one: sum(p * w for p, w in places[one]) / sum(w for _, w in places[one]))


def _standing(ballot: Ballot, content: dict[Written, _Content]) -> dict[Written, float]:
    """The slot's sentences that state what was planned, or else what most of them state."""
    camps: defaultdict[Stated, defaultdict[Written, float]] = defaultdict(lambda: defaultdict(float))
    for sentence, weight in zip(ballot.sentences, ballot.weights, strict=True):
        if weight > 0:
            camps[content[sentence].stated][sentence] += weight

    def fit(stated: Stated) -> tuple[int, int, float]:
        planned = stated if ballot.planned is None else ballot.planned
        return -len(_names(stated) ^ _names(planned)), -len(stated ^ planned), sum(camps[stated].values())

    votes = camps[max(camps, key=fit)]
    least, total = LEAST_SHARE * max(votes.values()), sum(votes.values())
    return {sentence: weight / total for sentence, weight in votes.items() if weight >= least}


def _names(stated: Stated) -> set[str]:
    return {finding for finding, _ in stated}


@lru_cache(maxsize=2**13)
def _content(words: tuple[int, ...], vocabulary: Vocabulary) -> _Content:
    marked = (START, *words, END)
    text = " ".join(vocabulary.decode(words))
    said = mentions(text)
    return _Content(
        Counter(marked[at : at + n] for n in range(1, LONGEST_GRAM + 1) for at in range(len(marked) - n + 1)),
        stated=frozenset((one.finding, one.side) for one in said if one.status is not Status.ABSENT),
        denied=frozenset(one.finding for one in said if one.status is Status.ABSENT),
        cleared=frozenset(finding for blanket in blanket_negatives(text) for finding in blanket.findings),
    )
