"""What is measured on a drafted study, the same way for a bundle's reference and for the prediction log."""

import math
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Literal, NamedTuple

import numpy as np

from cxreport.imaging.radiograph import Radiograph
from cxreport.inference.draft import Draft
from cxreport.text.findings import ABNORMAL
from cxreport.text.tokens import words_of
from cxreport.text.vocabulary import SPECIAL_WORDS, Vocabulary

Family = Literal["inputs", "drafts", "service", "feedback"]
type Kind = Literal["number", "flag", "category"]
type Measure = Callable[[Observed], float | None]

_EMBEDDING_AXES = 8


@dataclass(frozen=True, eq=False)
class Observed:
    """A study as the model saw it, and the draft that was served for it."""

    draft: Draft
    vocabulary: Vocabulary
    frontal: Radiograph
    embedding: np.ndarray
    """The frontal view's, whitened on the training studies, with their main axis first."""

    @cached_property
    def sentences(self) -> list[str]:
        return [sentence.text for sentence in self.draft.sentences]

    @cached_property
    def words(self) -> list[str]:
        return _words(self.sentences)


class Meaning(NamedTuple):
    family: Family
    wording: str
    """For an alarm. The braces get a category, or words such as "at most 20"."""
    kind: Kind = "number"


class Signal(NamedTuple):
    meaning: Meaning
    measure: Measure


def measure(observed: Observed) -> dict[str, float]:
    """Rounded, so that the last digits of another machine's arithmetic are no drift."""
    values = {name: signal.measure(observed) for name, signal in SIGNALS.items()}
    known = {name: float(value) for name, value in values.items() if value is not None}
    return {name: round(value, 2) for name, value in known.items() if math.isfinite(value)}


def length_signals(sentences: Sequence[str]) -> dict[str, float]:
    words = len(_words(sentences))
    return {
        "report_words": words,
        "sentence_count": len(sentences),
        "sentence_words": round(words / max(len(sentences), 1), 2),
    }


def finding_signal(finding: str) -> str:
    return finding.lower().replace(" ", "_")


def _words(sentences: Sequence[str]) -> list[str]:
    return [word for sentence in sentences for word in words_of(sentence) if word[0].isalnum()]


def _length(name: str, seen: Observed) -> float:
    return length_signals(seen.sentences)[name]


def _confidence(seen: Observed) -> float | None:
    return min((sentence.confidence for sentence in seen.draft.sentences), default=None)


def _fingerprint(seen: Observed) -> int:
    return zlib.crc32(" ".join(seen.sentences).encode()) % 1_000_000


def _rarity(seen: Observed) -> float | None:
    """A vocabulary lists its commonest words first."""
    ranks = [number for number in seen.vocabulary.encode(seen.words) if number >= len(SPECIAL_WORDS)]
    return float(np.log2(ranks).mean()) if ranks else None


def _stated(name: str, seen: Observed) -> bool | None:
    return seen.draft.findings[name].present if name in seen.draft.findings else None


def _views(view: str, seen: Observed) -> int:
    return sum(image.view == view for image in seen.draft.images)


def _axis(index: int, seen: Observed) -> float:
    return seen.embedding[index]


def _lung_brightness(seen: Observed) -> float:
    """The darkest tenth of the middle of the picture. Borders and body size hardly move it."""
    pixels = seen.frontal.pixels
    rim = len(pixels) // 6
    return float(np.percentile(pixels[rim : len(pixels) - rim, rim : len(pixels) - rim], 10))


def _age(seen: Observed) -> float | None:
    """In decades up to 90, which is too coarse to point to anyone."""
    age = seen.frontal.tags.age
    return None if age is None else min(age // 10 * 10, 90)


def _female(seen: Observed) -> bool | None:
    sex = seen.frontal.tags.sex
    return sex == "F" if sex else None


def _of(family: Family, wording: str, measure: Measure, kind: Kind = "number") -> Signal:
    return Signal(Meaning(family, wording, kind), measure)


# The allow-list of the prediction log. A line here is logged, put in new bundles' references and tested.
SIGNALS: dict[str, Signal] = {
    "report_words": _of("drafts", "The draft has {} words", partial(_length, "report_words")),
    "sentence_count": _of("drafts", "The draft has {} sentences", partial(_length, "sentence_count")),
    "sentence_words": _of("drafts", "The mean sentence has {} words", partial(_length, "sentence_words")),
    "identical_reports": _of(
        "drafts", "The draft is one and the same text, no. {},", _fingerprint, "category"
    ),
    "distinct_words": _of("drafts", "The draft has {} different words", lambda seen: len(set(seen.words))),
    "word_rarity": _of("drafts", "The rarity of the draft's words is {}", _rarity),
    "confidence": _of("drafts", "The lowest confidence of a sentence is {}", _confidence),
    "abnormal_probability": _of(
        "drafts", "The probability of an abnormality is {}", lambda seen: seen.draft.abnormal_probability
    ),
    **{
        finding_signal(name): _of(
            "drafts", f"The draft states {name.lower()}", partial(_stated, name), "flag"
        )
        for name in ABNORMAL
    },
    "embedding_distance": _of(
        "inputs",
        "The image's distance from the training images is {}",
        lambda seen: float(np.linalg.norm(seen.embedding)),
    ),
    **{
        f"embedding_{axis}": _of(
            "inputs", f"Axis {axis} of the image's embedding is {{}}", partial(_axis, axis - 1)
        )
        for axis in range(1, _EMBEDDING_AXES + 1)
    },
    "brightness": _of(
        "inputs", "The frontal view's brightness (0 to 255) is {}", lambda seen: seen.frontal.pixels.mean()
    ),
    "lung_brightness": _of("inputs", "The lungs' brightness (0 to 255) is {}", _lung_brightness),
    "contrast": _of("inputs", "The frontal view's contrast is {}", lambda seen: seen.frontal.pixels.std()),
    "frontals": _of("inputs", "The study has {} frontal views", partial(_views, "frontal")),
    "has_lateral": _of(
        "inputs", "The study has a lateral view", lambda seen: _views("lateral", seen) > 0, "flag"
    ),
    "age": _of("inputs", "The patient's age, in whole decades, is {}", _age),
    "sex": _of("inputs", "The patient is female", _female, "flag"),
}
