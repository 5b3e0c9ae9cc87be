"""Ways to write reports without a model, which a model must beat to have shown anything."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from pycocoevalcap.bleu.bleu_scorer import precook

from cxreport.evaluation import clinical, overlap
from cxreport.text import labeler
from cxreport.text.tokens import Style

Rows = NDArray[np.intp]

_REPORTS_TRIED = 5000
_SIMILARITIES_AT_ONCE = 2**24


def constants(training: Sequence[str], style: Style, uncertain: bool) -> dict[str, str]:
    """The training reports that, written for every training study, score best.

    The best by BLEU-4 is as a rule a normal report, with a clinical score of 0 that anything beats.
    The fair opponent for that score is the report that names the commonest findings.
    """
    rows = np.random.default_rng(0).permutation(len(training))[:_REPORTS_TRIED]
    reports = [training[row] for row in sorted(rows.tolist())]
    by_words = _bleu_4_as_constant([overlap.Tokenised.of(report, style).line for report in reports])
    labels = labeler.positives(reports, uncertain=uncertain)[:, clinical.IS_ABNORMAL]
    by_findings = clinical.f1(labels @ labels.sum(axis=0), labels.sum(), len(reports) * labels.sum(axis=1))
    return {
        "constant": reports[by_words.argmax()],
        "constant_clinical": reports[np.lexsort((by_words, by_findings))[-1]],
    }


def _bleu_4_as_constant(lines: list[str]) -> NDArray[np.float64]:
    """Each line's corpus BLEU-4 against all the lines, in linear time.

    The k-th use of an n-gram in a draft matches once in each reference that has a k-th use of it.
    """
    holders = Counter(use for line in lines for use in _uses(line))
    matched, written = np.zeros((2, len(lines), 4))
    for row, line in enumerate(lines):
        for ngram, k in _uses(line):
            matched[row, len(ngram) - 1] += holders[ngram, k]
            written[row, len(ngram) - 1] += 1
    expected = np.full((len(lines), 1), written[:, 0].sum())
    return overlap.bleu(matched, written * len(lines), expected)[:, 3]


def _uses(line: str) -> Iterator[tuple[tuple[str, ...], int]]:
    return ((ngram, k) for ngram, times in precook(line)[1].items() for k in range(times))


def random_reports(training: Sequence[str], studies: int) -> list[str]:
    return [training[row] for row in np.random.default_rng(0).integers(len(training), size=studies).tolist()]


def nearest(training: NDArray[np.float32], queries: NDArray[np.float32]) -> Rows:
    """For each query's image embedding, the row of the most similar training one, by centred cosine."""
    centre = training.mean(axis=0)
    training = training - centre
    training /= np.linalg.norm(training, axis=1, keepdims=True) + 1e-12
    step = max(1, _SIMILARITIES_AT_ONCE // len(training))
    parts = (queries[start : start + step] - centre for start in range(0, len(queries), step))
    return np.concatenate([(part @ training.T).argmax(axis=1) for part in parts])


def shuffles(studies: int, count: int) -> Rows:
    """[count, studies]: whose images each study gets. Each row is one cycle, so none keeps its own."""
    random = np.random.default_rng(0)
    donors = np.empty((count, studies), dtype=np.intp)
    for row in donors:
        cycle = random.permutation(studies)
        row[cycle] = np.roll(cycle, 1)
    return donors
