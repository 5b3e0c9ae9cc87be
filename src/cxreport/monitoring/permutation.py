"""Fisher's exact test for many questions at once, corrected by permutation (Westfall and Young's maxT)."""

from functools import lru_cache

import numpy as np
from scipy.special import gammaln


def surprises(
    answers: np.ndarray, window: int, permutations: int, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """`answers` [N, Q] ends with the window's rows. A surprise is -log of the smaller one-sided p-value.

    Gives each question's surprise [Q], and the greatest surprise of each random window [permutations].
    """
    totals, row = np.unique(answers.sum(axis=0), return_inverse=True)
    table = -np.minimum(*_log_tails(len(answers), totals, window))  # [totals, window + 1]
    drawn = _random_windows(len(answers), window, permutations, seed)
    counts = (drawn.astype(np.float32) @ answers.astype(np.float32)).astype(np.intp)  # [permutations, Q]
    return table[row, answers[-window:].sum(axis=0)], table[row, counts].max(axis=1)


def corrected(observed: np.ndarray, greatest: np.ndarray) -> np.ndarray:
    """The chance that unchanged traffic holds any surprise as great as each of the observed."""
    as_great = len(greatest) - np.searchsorted(np.sort(greatest), observed - 1e-9)
    return (1 + as_great) / (1 + len(greatest))


def one_sided(window: np.ndarray, reference: np.ndarray, rising: bool) -> float:
    """The uncorrected p-value for more yeses in the window than in the reference, or for fewer."""
    total = np.array([window.sum() + reference.sum()])
    fewer, more = _log_tails(len(window) + len(reference), total, len(window))
    return float(np.exp((more if rising else fewer)[0, window.sum()]))


def _log_tails(studies: int, totals: np.ndarray, window: int) -> tuple[np.ndarray, np.ndarray]:
    """Hypergeometric: log P(X <= k) and log P(X >= k) for each total of yeses, and k from 0 to `window`."""
    yeses, k = totals[:, None], np.arange(window + 1)
    mass = _log_choose(yeses, k) + _log_choose(studies - yeses, window - k) - _log_choose(studies, window)
    return np.logaddexp.accumulate(mass, axis=1), np.logaddexp.accumulate(mass[:, ::-1], axis=1)[:, ::-1]


def _log_choose(n: np.ndarray | int, k: np.ndarray | int) -> np.ndarray:
    return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)  # -inf where k > n


@lru_cache(maxsize=4)
def _random_windows(studies: int, window: int, permutations: int, seed: int) -> np.ndarray:
    """Seeded, so that the same log always gets the same verdict."""
    windows = np.tile(np.arange(studies) < window, (permutations, 1))
    return np.random.default_rng(seed).permuted(windows, axis=1, out=windows)
