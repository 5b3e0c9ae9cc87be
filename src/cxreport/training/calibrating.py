"""From out-of-fold scores: which findings can be detected at all, how likely each is, and when to name it."""

from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel
from sklearn.linear_model import LogisticRegression

from cxreport.models.classifier import KNOWN, SIDES, VIEWS, Calibration, odds_of_any, present, probabilities
from cxreport.text.findings import ABNORMAL
from cxreport.training.settings import ClassifySettings

FEWEST_POSITIVES = 20
LOWEST_AUROC = 0.6  # for the lower end of its 95% interval
LOWEST_RECALL = 0.1  # a finding that is hardly ever named would be denied whatever the image showed

_FEWEST_STUDIES = 100  # to set thresholds on
_RESAMPLES = 400
# None is above a half, or a draft would deny a finding that is more likely than not.
_THRESHOLDS = np.append(np.arange(0.1, 0.4, 0.01), [0.4, 0.45, 0.5])


class Scored(NamedTuple):
    scores: np.ndarray  # [N, view, 3, F], out of fold
    labels: np.ndarray  # [N, 3, F] bool
    patients: np.ndarray  # [N] int
    has_lateral: np.ndarray  # [N] bool

    def only(self, rows: np.ndarray) -> Scored:
        return Scored(*(column[rows] for column in self))


class Competence(BaseModel):
    positives: int
    auroc: float | None = None
    lower_bound: float | None = None
    recall: float | None = None  # at the thresholds in use

    @property
    def shown(self) -> bool:
        is_named = self.recall is None or self.recall >= LOWEST_RECALL
        return (self.lower_bound or 0) > LOWEST_AUROC and is_named


Records = dict[str, Competence]  # by finding


class _Curve(NamedTuple):
    """From one finding's scores to its probability."""

    slopes: np.ndarray  # [view]
    intercept: float
    record: Competence


class _Case(NamedTuple):
    """One case's row of each of `Calibration`'s first fields."""

    competent: list[bool]
    slopes: np.ndarray
    intercepts: np.ndarray
    abnormal: tuple[float, float]
    thresholds: tuple[float, float, float]


def calibrate(scored: Scored, settings: ClassifySettings) -> tuple[Calibration, list[Records]]:
    """Also gives the record of each case: the frontal view alone, then with a lateral."""
    paired = scored.only(scored.has_lateral)
    alone, together = [], []
    for finding in range(len(KNOWN)):
        frontal, both = _curve(scored, finding, views=1), _curve(paired, finding, views=2)
        alone.append(frontal)
        # Where too few laterals show a finding, or they only blur it, they are left unread.
        together.append(frontal if frontal.record.shown and not both.record.shown else both)

    enough_pairs = len(paired.labels) >= _FEWEST_STUDIES
    frontal_only, frontal_records = _case(scored, alone, settings)
    with_lateral, lateral_records = _case(paired if enough_pairs else scored, together, settings)
    arrays = [*map(np.array, zip(frontal_only, with_lateral, strict=True)), *_sides(scored)]
    return Calibration(*arrays), [frontal_records, lateral_records]


def _curve(studies: Scored, finding: int, views: int) -> _Curve:
    scores, labels = studies.scores[:, :views, 0, finding], studies.labels[:, 0, finding]
    slopes = np.zeros(len(VIEWS), np.float32)
    if not _enough(labels):
        return _Curve(slopes, 0, Competence(positives=labels.sum()))
    [slope], [intercept] = _logistic(scores, labels)
    slopes[:views] = slope * (slope > 0).any()  # scoring backwards is luck
    return _Curve(slopes, intercept, _competence(scores @ slopes[:views], labels, studies.patients))


def _case(studies: Scored, curves: list[_Curve], settings: ClassifySettings) -> tuple[_Case, Records]:
    slopes = np.stack([curve.slopes for curve in curves], axis=1)
    intercepts = np.array([curve.intercept for curve in curves], np.float32)
    records = [curve.record.model_copy() for curve in curves]
    chances, labels = probabilities(studies.scores[:, :, 0], slopes, intercepts), studies.labels[:, 0]
    thresholds = _settle(chances, labels, records, settings)
    competent = [record.shown for record in records]
    abnormal = _abnormal(chances * competent, labels & competent)
    return _Case(competent, slopes, intercepts, abnormal, thresholds), dict(zip(KNOWN, records, strict=True))


def _settle(
    chances: np.ndarray, labels: np.ndarray, records: list[Competence], settings: ClassifySettings
) -> tuple[float, float, float]:
    """Finds the thresholds and records each finding's recall, and again whenever one drops out for that."""
    while True:
        competent = np.array([record.shown for record in records])
        first, further = _operating_point(chances * competent, labels, settings)
        thresholds = first, further, settings.other_findings_threshold
        found = (present(chances * competent, *thresholds) & labels).sum(0)
        for index in np.flatnonzero(competent):
            records[index].recall = round(float(found[index] / max(labels[:, index].sum(), 1)), 3)
        if sum(record.shown for record in records) == competent.sum():
            return thresholds


def _enough(labels: np.ndarray) -> bool:
    return min(labels.sum(), (~labels).sum()) >= FEWEST_POSITIVES


def _logistic(scores: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The slopes and intercepts. The slight penalty keeps them finite where the classes do not overlap."""
    spread = scores.std(0) + 1e-9
    fitted = LogisticRegression(alpha=0.1).fit(scores / spread, labels)
    return fitted.coef_ / spread, fitted.intercept_


def _competence(scores: np.ndarray, labels: np.ndarray, patients: np.ndarray) -> Competence:
    """The AUROC, with its interval from resampling patients. A tie counts against it."""
    order = np.lexsort((~labels, scores))
    positive, patients = labels[order], patients[order]

    def auroc(weights: np.ndarray) -> float:
        below = np.cumsum(weights * ~positive)
        return (weights * below)[positive].sum() / max(weights[positive].sum() * below[-1], 1)

    random, count = np.random.default_rng(0), patients.max() + 1
    resampled = [
        auroc(np.bincount(random.integers(count, size=count), minlength=count)[patients])
        for _ in range(_RESAMPLES)
    ]
    return Competence(
        positives=labels.sum(),
        auroc=round(auroc(np.ones(len(labels))), 3),
        lower_bound=round(np.quantile(resampled, 0.025), 3),
    )


def _abnormal(chances: np.ndarray, labels: np.ndarray) -> tuple[float, float]:
    any_finding = labels[:, : len(ABNORMAL)].sum(1) > 0
    if not _enough(any_finding):
        return 1.0, 0.0
    [[slope]], [intercept] = _logistic(odds_of_any(chances)[:, None], any_finding)
    return slope, intercept


def _operating_point(
    chances: np.ndarray, labels: np.ndarray, settings: ClassifySettings
) -> tuple[float, float]:
    """The thresholds with the best clinical score, among those that leave enough normal studies clean."""
    chances, labels = chances[:, : len(ABNORMAL)], labels[:, : len(ABNORMAL)]
    normal = ~labels.any(1)

    def merit(thresholds: tuple[float, float]) -> tuple[float, float, float]:
        further, first = thresholds
        named = present(chances, first, further, 1)
        clean = 1 - named[normal].any(1).sum() / max(normal.sum(), 1)
        score = 2 * (named & labels).sum() / max(named.sum() + labels.sum(), 1)
        return min(clean, settings.normal_left_clean), score, -abs(first - 0.5) - abs(further - 0.5)

    further, first = max(combinations_with_replacement(_THRESHOLDS, 2), key=merit)
    return first, further


def _sides(scored: Scored) -> tuple[np.ndarray, np.ndarray]:
    """A side is only ever named for a finding whose left was shown to be told from its right."""
    slopes, intercepts = np.zeros((len(KNOWN), 2, len(SIDES))), np.zeros((len(KNOWN), len(SIDES)))
    for index in range(len(KNOWN)):
        left, right = scored.labels[:, 1:, index].T
        scores, one = scored.scores[:, 0, 1:, index], np.flatnonzero(left ^ right)
        if _enough(left[one]) and _competence(scores[one] @ [1, -1], left[one], scored.patients[one]).shown:
            sided = np.flatnonzero(left | right)
            sides = np.select([left & right, right], [2, 1])[sided]  # as in SIDES
            slope, intercept = _logistic(scores[sided], sides)
            if len(slope) == 1:  # none was bilateral, so this is the odds of the right
                slope, intercept = np.pad(slope, ((1, 1), (0, 0))), np.array([0, *intercept, -np.inf])
            slopes[index], intercepts[index] = slope.T, intercept
    return slopes, intercepts
