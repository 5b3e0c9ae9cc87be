"""Fits the grounded model: the archive's common sentences, and which wording goes with which image."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from cxreport.errors import CxreportError
from cxreport.models.contract import FINDINGS
from cxreport.models.grounded import Common, Grounded
from cxreport.models.settings import GroundedSettings
from cxreport.text.comparisons import compares
from cxreport.text.tokens import detokenize
from cxreport.text.vocabulary import END, UNKNOWN, Vocabulary
from cxreport.training.batches import TrainingStudy

Sentence = tuple[int, tuple[int, ...]]  # its section and its words
Gram = tuple[int, ...]  # its section, then its words

# As in BLEU, a long match counts for more, since it is rarer.
_WORTH = {1: 1.0, 2: 1.6, 3: 2.4, 4: 3.4}


class Report(NamedTuple):
    patient: str
    sentences: Sequence[Sentence]

    @classmethod
    def of(cls, patient: str, study: TrainingStudy) -> Self:
        return cls(patient, list(zip(study.sections, map(tuple, study.words), strict=True)))


def fit_grounded(
    reports: Sequence[Report], embeddings: np.ndarray, vocabulary: Vocabulary, settings: GroundedSettings
) -> Grounded:
    """`embeddings` is [reports, D]."""
    common = _common(reports, vocabulary, settings)
    if not common:
        raise CxreportError(
            f"No sentence is shared by {settings.min_patients} training patients, so grounded has none to "
            "write with. Add studies, or lower models.grounded.min_patients."
        )
    columns: dict[Gram, int] = {}
    grams = [
        (row, columns.setdefault(gram, len(columns)), count)
        for row, sentence in enumerate(common)
        for gram, count in _grams(sentence).items()
    ]
    counts = _counts(reports, columns)

    mean, scale = embeddings.mean(0), (embeddings.std(0) + 1e-6) * embeddings.shape[1] ** 0.5
    inputs = (embeddings - mean) / scale
    penalty = settings.penalty * np.eye(len(mean))
    slopes = np.linalg.solve(inputs.T @ inputs + penalty, inputs.T @ counts) / scale[:, None]
    weights = np.vstack([slopes, counts.mean(0) - mean @ slopes])
    weights[:, -1] *= settings.length
    worth = np.array([_WORTH[len(gram) - 1] for gram in columns], np.float32)
    return Grounded(list(common.values()), np.array(grams, np.int32).T, worth, weights.astype(np.float32))


def _counts(reports: Sequence[Report], columns: dict[Gram, int]) -> csr_array:
    """[reports, G + 1]: how often each report has each n-gram, then the length of its findings.

    A report's counts are the sum of its sentences', and most sentences recur.
    """
    distinct: dict[Sentence, int] = {}
    uses = [
        (row, distinct.setdefault(sentence, len(distinct)), 1)
        for row, report in enumerate(reports)
        for sentence in report.sentences
    ]
    contents = []
    for (section, words), row in distinct.items():
        grams = _grams((section, words)).items()
        contents += [(row, columns[gram], count) for gram, count in grams if gram in columns]
        contents.append((row, len(columns), len(words) + 1 if section == FINDINGS else 0))
    return _matrix(uses) @ _matrix(contents)


def _common(
    reports: Sequence[Report], vocabulary: Vocabulary, settings: GroundedSettings
) -> dict[Sentence, Common]:
    """Counted by patient, so that no one patient's wording can be served to another."""
    places: defaultdict[Sentence, dict[str, float]] = defaultdict(dict)
    for report in reports:
        sizes, seen = Counter(section for section, _ in report.sentences), Counter[int]()
        for sentence in report.sentences:
            places[sentence][report.patient] = (seen[sentence[0]] + 0.5) / sizes[sentence[0]]
            seen[sentence[0]] += 1
    common = {}
    for section, words in sorted(places, key=lambda sentence: -len(places[sentence]))[: settings.sentences]:
        own, text = list(places[section, words].values()), detokenize(vocabulary.decode(words))
        if len(own) >= settings.min_patients and UNKNOWN not in words and not compares(text):
            common[section, words] = Common(section, text, round(sum(own) / len(own), 3), len(words) + 1)
    return common


def _grams(sentence: Sentence) -> Counter[Gram]:
    section, words = sentence[0], (*sentence[1], END)
    return Counter(
        (section, *words[start : start + n]) for n in _WORTH for start in range(len(words) - n + 1)
    )


def _matrix(entries: list[tuple[int, int, int]]) -> csr_array:
    rows, columns, values = np.array(entries).T
    return csr_array((values.astype(np.float32), (rows, columns)))
