"""Our own model. The classifier decides the findings, and this composes a report that states just those.

It composes from the archive's common sentences, by consensus: it predicts from the image how often each
n-gram would occur in the radiologist's report, and takes the sentences that match the most of them.
Shapes: S sentences, G n-grams, D feature width.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from cxreport.models.contract import FINDINGS, IMPRESSION
from cxreport.text import phrasing
from cxreport.text.claims import Claims, Decision, claims_of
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
        taste = (
            luck
            * [present.keys().isdisjoint(claims.denied) for claims in self._claims]
            / self._column("tokens")
        )

        report = self._section(FINDINGS, present, expected, taste, length)
        if (self._column("section") == IMPRESSION).any():
            main = {finding: decision for finding, decision in present.items() if finding in ABNORMAL}
            report += self._section(IMPRESSION, main, expected, taste, length=0)
        return report

    def _section(
        self,
        section: int,
        present: Mapping[str, Decision],
        expected: np.ndarray,
        taste: np.ndarray,
        length: float,
    ) -> list[tuple[int, str]]:
        """States each finding that is present, then adds sentences that assert nothing, up to the length."""
        chosen: list[Common] = []
        said: set[str] = set()
        rows, columns, counts = self.grams
        open_ = (self._column("section") == section) & (taste > 0)

        def best(among: np.ndarray) -> int | None:
            matched = np.minimum(counts, expected[columns]) * self.worth[columns]
            merit = np.bincount(rows, matched, len(self.sentences)) * taste
            return int(np.where(among, merit, -1).argmax()) if among.any() else None

        def take(index: int) -> None:
            chosen.append(self.sentences[index])
            said.update(self._subjects[index])
            own = rows == index
            expected[columns[own]] = (expected[columns[own]] - counts[own]).clip(min=0)
            open_[index] = False
            # A sentence is spent once most of what it speaks of has been spoken of.
            open_[[2 * len(subjects & said) > len(subjects) for subjects in self._subjects]] = False

        for finding, decision in present.items():
            index = best(open_ & [asserted == {(finding, decision.side)} for asserted in self._asserted])
            if index is None:
                phrase = phrasing.assertion if section == FINDINGS else phrasing.headline
                text = phrase(finding, decision.side, decision.doubtful)
                chosen.append(Common(section, text, 0.5, len(text.split()) + 1))
            else:
                take(index)
        while (index := best(open_ & [not asserted for asserted in self._asserted])) is not None:
            if chosen and sum(one.tokens for one in chosen) + self.sentences[index].tokens / 2 > length:
                break
            take(index)
        return [(section, one.text) for one in sorted(chosen, key=lambda one: one.place)]

    @cached_property
    def _claims(self) -> list[Claims]:
        return [claims_of(sentence.text) for sentence in self.sentences]

    @cached_property
    def _asserted(self) -> list[set[tuple[str, Side | None]]]:
        return [{(claim.finding, claim.side) for claim in claims.asserted} for claims in self._claims]

    @cached_property
    def _subjects(self) -> list[set[str]]:
        return [{finding for finding, _ in claims.pairs} for claims in self._claims]

    def _column(self, name: str) -> np.ndarray:
        return np.array([getattr(sentence, name) for sentence in self.sentences])

    def save(self, file: Path) -> None:
        arrays = {name: np.ascontiguousarray(getattr(self, name)) for name in ("grams", "worth", "weights")}
        save_file(arrays, file, {"sentences": json.dumps(self.sentences)})

    @classmethod
    def load(cls, file: Path) -> Self:
        with safe_open(file, "np") as opened:
            sentences = [Common(*fields) for fields in json.loads(opened.metadata()["sentences"])]
        return cls(sentences, **load_file(file))
