"""Our own model. The classifier decides the findings, and this composes a report that states just those.

It composes from the archive's common sentences, by consensus: it predicts from the image how often each
n-gram would occur in the radiologist's report, and takes the sentences that match the most of them.
Shapes: S sentences, G n-grams, D feature width, F findings.
"""

import json
from collections.abc import Container, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from cxreport.models.classifier import KNOWN
from cxreport.models.contract import FINDINGS, IMPRESSION
from cxreport.text import phrasing
from cxreport.text.claims import Decision, claims_of
from cxreport.text.findings import ABNORMAL, Side

NAME = "grounded"

_VARIETY = 0.35  # the spread of the noise on each sentence's merit, for a variant


class Common(NamedTuple):
    """A sentence that several patients' reports share."""

    section: int
    text: str
    place: float  # where in its section it usually stands, from 0 to 1
    tokens: int


@dataclass(frozen=True, eq=False)
class Grounded:
    sentences: list[Common]
    grams: np.ndarray  # [3, pairs]: a sentence, an n-gram of it, and how often it has that
    worth: np.ndarray  # [G]: of matching an n-gram
    weights: np.ndarray  # [D + 1, G + 1]: to the expected n-gram counts, then the findings' length

    reads_indication = False

    def write(
        self, embedding: np.ndarray, decisions: Mapping[str, Decision], seed: int | None = None
    ) -> list[tuple[int, str]]:
        """Each sentence with its section. A `seed` gives a variant, with the same findings in other words."""
        prediction = (np.append(embedding, np.float32(1)) @ self.weights).clip(min=0)
        expected, length = prediction[:-1], prediction[-1]
        present = {finding: decision for finding, decision in decisions.items() if decision.present}
        luck = np.random.default_rng(seed).lognormal(0, 0 if seed is None else _VARIETY, len(self.sentences))
        composer = _Composer(self._index, expected, present, luck)

        report = composer.section(FINDINGS, present, length)
        if IMPRESSION in self._index.section:
            main = {finding: decision for finding, decision in present.items() if finding in ABNORMAL}
            report += composer.section(IMPRESSION, main, length=0)
        return [(sentence.section, sentence.text) for sentence in report]

    @cached_property
    def _index(self) -> _Index:
        return _Index(self)

    def save(self, file: Path) -> None:
        arrays = {name: np.ascontiguousarray(getattr(self, name)) for name in ("grams", "worth", "weights")}
        save_file(arrays, file, {"sentences": json.dumps(self.sentences)})

    @classmethod
    def load(cls, file: Path) -> Self:
        with safe_open(file, "np") as opened:
            sentences = [Common(*fields) for fields in json.loads(opened.metadata()["sentences"])]
        return cls(sentences, **load_file(file))


class _Index:
    """What is asked of every sentence for every study, worked out once."""

    def __init__(self, model: Grounded) -> None:
        self.sentences = model.sentences
        self.section = np.array([one.section for one in model.sentences])  # [S]
        self.tokens = np.array([one.tokens for one in model.sentences])  # [S]
        self.rows, self.grams = model.grams[:2].astype(np.intp)  # [pairs]
        self.counts, self.worth = model.grams[2].astype(float), model.worth[self.grams].astype(float)

        claims = [claims_of(one.text) for one in model.sentences]
        self.denies = np.array([_flags(one.denied) for one in claims])  # [S, F]
        self.subjects = np.array([_flags(dict(one.pairs)) for one in claims])  # [S, F]
        asserted = [frozenset((claim.finding, claim.side) for claim in one.asserted) for one in claims]
        self.asserting = {kind: np.array([kind == one for one in asserted]) for kind in set(asserted)}


class _Composer:
    """One report in the making."""

    def __init__(
        self, index: _Index, expected: np.ndarray, present: Container[str], luck: np.ndarray
    ) -> None:
        self._index, self._expected, self._taste = index, expected, luck / index.tokens
        self._consistent = ~index.denies[:, _flags(present)].any(1)

    def section(self, section: int, findings: Mapping[str, Decision], length: float) -> list[Common]:
        """States each of the findings, then adds sentences that assert nothing, up to the length."""
        self._open = self._consistent & (self._index.section == section)  # [S]
        self._spoken_of = _flags(())  # [F]
        chosen = []
        for finding, decision in findings.items():
            row = self._best((finding, decision.side))
            chosen.append(_plain(section, finding, decision) if row is None else self._take(row))
        while (row := self._best()) is not None:
            if chosen and sum(one.tokens for one in chosen) + self._index.tokens[row] / 2 > length:
                break
            chosen.append(self._take(row))
        return sorted(chosen, key=lambda one: one.place)

    def _best(self, *asserted: tuple[str, Side | None]) -> int | None:
        """Of the open sentences that assert just this, the one that matches most of what is expected."""
        index = self._index
        among = self._open & index.asserting.get(frozenset(asserted), False)
        if not among.any():
            return None
        matched = np.minimum(index.counts, self._expected[index.grams]) * index.worth
        merit = np.bincount(index.rows, matched) * self._taste
        return int(np.where(among, merit, -1).argmax())

    def _take(self, row: int) -> Common:
        """Its n-grams are no longer expected, and sentences that would mostly repeat the section close."""
        index = self._index
        own = index.rows == row
        grams = index.grams[own]
        self._expected[grams] = (self._expected[grams] - index.counts[own]).clip(min=0)
        self._spoken_of |= index.subjects[row]
        self._open &= 2 * index.subjects[:, self._spoken_of].sum(1) <= index.subjects.sum(1)
        self._open[row] = False
        return index.sentences[row]


def _flags(findings: Container[str]) -> np.ndarray:
    return np.array([finding in findings for finding in KNOWN])


def _plain(section: int, finding: str, decision: Decision) -> Common:
    """For a finding that none of the archive's common sentences states."""
    phrase = phrasing.assertion if section == FINDINGS else phrasing.headline
    text = phrase(finding, decision.side, decision.doubtful)
    return Common(section, text, place=0.5, tokens=len(text.split()) + 1)
