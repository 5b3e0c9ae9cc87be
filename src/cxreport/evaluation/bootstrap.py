"""Intervals by resampling patients.

Every metric is a function of per-study counts that add up. So the studies are counted once, and all
the resamples are one matrix product. Systems share the resamples, which makes their differences paired.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import BaseModel

Floats = NDArray[np.float64]
Samples = dict[str, Floats]
"""For each metric, its value on the studies as they are, and then on each resample. NaN is undefined."""

RESAMPLES = 1000
_STUDIES_AT_ONCE = 4096
_ROUNDING = 1e-9  # a tie can come out this far from zero


class Estimate(BaseModel, frozen=True):
    """A value and its 95% interval. A count of distinct reports has none."""

    value: float
    low: float | None = None
    high: float | None = None

    @classmethod
    def of(cls, samples: Floats) -> Self:
        low, high = np.quantile(samples[~np.isnan(samples)], [0.025, 0.975])
        return cls(value=samples[0], low=low, high=high)

    @property
    def above_zero(self) -> bool:
        """Of a paired difference: whether the lead is beyond chance."""
        return self.low is not None and self.low > _ROUNDING

    @property
    def below_zero(self) -> bool:
        return self.high is not None and self.high < -_ROUNDING

    def __format__(self, spec: str) -> str:
        if self.low is None:
            return format(self.value, spec)
        return f"{self.value:{spec}} ({self.low:{spec}} to {self.high:{spec}})"


@dataclass(frozen=True)
class Tally:
    counts: Floats
    """[studies, columns]"""
    scores: Callable[[Floats], Samples]
    """From the columns' totals, [samples, columns], to the metrics."""

    @classmethod
    def means(cls, **metrics: ArrayLike) -> Self:
        """For metrics that are a mean over studies. A study whose value is NaN does not count."""
        values = np.column_stack([np.asarray(values, dtype=float) for values in metrics.values()])

        def scores(totals: Floats) -> Samples:
            sums, studies = np.split(totals.T, 2)
            return dict(zip(metrics, ratio(sums, studies), strict=True))

        return cls(np.hstack([np.nan_to_num(values), ~np.isnan(values)]), scores)


class Resampling:
    """Draws patients with replacement; a patient brings all of their studies."""

    def __init__(self, patients: Sequence[str]) -> None:
        # Numbered as they appear, so that no interval depends on the site key behind the pseudonyms.
        numbers: dict[str, int] = {}
        self._patient_of = np.array([numbers.setdefault(patient, len(numbers)) for patient in patients])
        self.patients = count = len(numbers)
        random = np.random.default_rng(0)
        self._times_drawn = np.ones((1 + RESAMPLES, count), dtype=np.uint8)
        for resample in self._times_drawn[1:]:
            resample[:] = np.bincount(random.integers(count, size=count), minlength=count)

    def samples(self, *tallies: Tally, within: NDArray[np.bool_] | None = None) -> Samples:
        studies = np.arange(len(self._patient_of)) if within is None else np.flatnonzero(within)
        counts = np.hstack([tally.counts for tally in tallies])
        totals = np.zeros((1 + RESAMPLES, counts.shape[1]))
        for start in range(0, len(studies), _STUDIES_AT_ONCE):
            part = studies[start : start + _STUDIES_AT_ONCE]
            totals += self._times_drawn[:, self._patient_of[part]].astype(float) @ counts[part]
        samples: Samples = {}
        for tally in tallies:
            own, totals = np.hsplit(totals, [tally.counts.shape[1]])
            samples |= tally.scores(own)
        return samples


def estimates(samples: Samples) -> dict[str, Estimate]:
    """Leaves out what is undefined, such as the share of normal studies left clean where there are none."""
    return {metric: Estimate.of(values) for metric, values in samples.items() if not np.isnan(values[0])}


def ratio(part: ArrayLike, whole: ArrayLike, undefined: float = np.nan) -> Floats:
    part, whole = np.broadcast_arrays(part, whole)
    return np.divide(part, whole, out=np.full(part.shape, float(undefined)), where=whole != 0)
