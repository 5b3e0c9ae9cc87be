"""The finding classifier, which decides what any model's draft may say. It reads the images alone.

Shapes: V views, K regions, D feature width, W descriptor width, F findings.
"""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import torch
from safetensors import safe_open
from safetensors.numpy import load_file, save_file
from torch import Tensor
from torch.nn.functional import adaptive_avg_pool2d

from cxreport.errors import check_format
from cxreport.text.claims import Decision
from cxreport.text.findings import ABNORMAL, OTHER_FINDINGS, Side

FORMAT = 1  # it fixes the order of KNOWN too
CLASSIFIER_FILE = "classifier.safetensors"

KNOWN = ABNORMAL + OTHER_FINDINGS
VIEWS = ("frontal", "lateral")
SIDES: tuple[Side, ...] = ("left", "right", "bilateral")
CELLS = 4  # along each side of an image

_SURE_OF_SIDE = 0.85
_SUREST = 0.99  # the labels come from reports, which are themselves wrong more often than this


class Assessment(NamedTuple):
    decisions: dict[str, Decision]  # only for the findings that the classifier was shown to detect
    abnormal_probability: float | None  # that the study has any of those that are among the 13


def describe(features: Tensor) -> list[Tensor]:
    """One kind of view, [..., K, D], as three blocks: what is there, what stands out, and what is where."""
    side = math.isqrt(features.shape[-2])
    cells = adaptive_avg_pool2d(features.mT.unflatten(-1, (side, side)), min(CELLS, side))
    return [features.mean(-2), torch.cat([features.amax(-2), features.amin(-2)], -1), cells.flatten(-3)]


@dataclass(frozen=True, eq=False)
class Probe:
    """Linear scores, for each kind of view on its own."""

    weights: np.ndarray  # [view, W, 3 * F]: each finding, then each on the left, then each on the right
    bias: np.ndarray  # [view, 3 * F]
    typical: np.ndarray  # [view, K, D]: the mean features, against which a heat map is drawn

    def scores(self, features: Tensor, views: Sequence[str]) -> Tensor:
        """[V, K, D] -> [view, 3, F], and zeros for a kind of view that is missing."""
        scores = torch.zeros(self.bias.shape)
        for index, kind in enumerate(VIEWS):
            if kind in views:
                images = features[[view == kind for view in views]].float()
                descriptor = torch.cat(describe(images), -1).mean(0)
                weights, bias = torch.from_numpy(self.weights[index]), torch.from_numpy(self.bias[index])
                scores[index] = descriptor @ weights + bias
        return scores.unflatten(1, (3, -1))


@dataclass(frozen=True, eq=False)
class Calibration:
    """From scores to decisions. Each first axis is the case: the frontal view alone, or with a lateral."""

    competent: np.ndarray  # [case, F] bool
    slopes: np.ndarray  # [case, view, F]
    intercepts: np.ndarray  # [case, F]
    abnormal: np.ndarray  # [case, 2]: the slope and intercept of `abnormal_probability`
    thresholds: np.ndarray  # [case, 3]: see `present`
    side_slopes: np.ndarray  # [F, 2, side], on the frontal view's left and right scores
    side_intercepts: np.ndarray  # [F, side]; with zero slopes too where the side cannot be told

    def assess(self, scores: np.ndarray, with_lateral: bool) -> Assessment:
        """`scores` is one study's, [view, 3, F]."""
        case = int(with_lateral)
        competent = self.competent[case]
        chances = probabilities(scores[:, 0], self.slopes[case], self.intercepts[case]) * competent
        decided = present(chances, *self.thresholds[case])
        decisions = {
            KNOWN[index]: Decision(
                present=bool(decided[index]),
                probability=round(float(chances[index]), 3),
                side=self._side(index, scores[0, 1:, index]) if decided[index] else None,
            )
            for index in np.flatnonzero(competent).tolist()
        }
        if not competent[: len(ABNORMAL)].any():
            return Assessment(decisions, None)
        slope, intercept = self.abnormal[case]
        abnormal = _chance(slope * odds_of_any(chances) + intercept)
        likeliest = chances[: len(ABNORMAL)].max()
        return Assessment(decisions, round(float(max(abnormal, likeliest)), 3))

    def _side(self, finding: int, left_and_right: np.ndarray) -> Side | None:
        log_odds = left_and_right @ self.side_slopes[finding] + self.side_intercepts[finding]
        chances = torch.tensor(log_odds).softmax(0).numpy()
        return SIDES[chances.argmax()] if chances.max() >= _SURE_OF_SIDE else None


def probabilities(scores: np.ndarray, slopes: np.ndarray, intercepts: np.ndarray) -> np.ndarray:
    """[..., view, F] -> [..., F]."""
    return _chance((scores * slopes).sum(-2) + intercepts)


def _chance(log_odds: np.ndarray) -> np.ndarray:
    """The logistic function. Importing SciPy's would be an eighth of a cold `cxreport predict`."""
    return np.exp(-np.logaddexp(0, -log_odds)).clip(1 - _SUREST, _SUREST)


def present(chances: np.ndarray, first: float, further: float, other: float) -> np.ndarray:
    """Calling a study abnormal takes one of the 13 at `first`. Naming more of them then takes `further`."""
    main = chances[..., : len(ABNORMAL)]
    named = (main.max(-1, keepdims=True) >= first) & (main >= further)
    return np.concatenate([named, chances[..., len(ABNORMAL) :] >= other], axis=-1)


def odds_of_any(chances: np.ndarray) -> np.ndarray:
    """The log odds of any of the 13, were they independent."""
    chance = (1 - np.prod(1 - chances[..., : len(ABNORMAL)], axis=-1)).clip(1e-4, 1 - 1e-4)
    return np.log(chance / (1 - chance))


@dataclass(frozen=True, eq=False)
class Classifier:
    probe: Probe
    calibration: Calibration

    def assess(self, features: np.ndarray, views: Sequence[str]) -> Assessment:
        scores = self.probe.scores(torch.from_numpy(features), views)
        return self.calibration.assess(scores.numpy(), "lateral" in views)

    def evidence(
        self, features: np.ndarray, views: Sequence[str], claims: Sequence[tuple[str, bool]]
    ) -> Tensor:
        """[V, K]: how much each region, by differing from the typical one, speaks for the claims."""
        seen = torch.from_numpy(features).float().requires_grad_()
        slopes = torch.from_numpy(self.calibration.slopes[int("lateral" in views)])
        logits = (self.probe.scores(seen, views)[:, 0] * slopes).sum(0)
        support = [logits[KNOWN.index(finding)] * (1 if asserted else -1) for finding, asserted in claims]
        [gradient] = torch.autograd.grad(torch.stack(support).sum(), seen)
        typical = torch.from_numpy(self.probe.typical[[VIEWS.index(view) for view in views]])
        return (gradient * (seen.detach() - typical)).sum(-1).relu()

    def save(self, file: Path) -> None:
        arrays = {
            name: np.ascontiguousarray(array)
            for name, array in (vars(self.probe) | vars(self.calibration)).items()
        }
        save_file(arrays, file, {"classifier": json.dumps({"format": FORMAT, "findings": KNOWN})})

    @classmethod
    def load(cls, file: Path) -> Self:
        with safe_open(file, "np") as opened:
            check_format(file, json.loads(opened.metadata()["classifier"])["format"], FORMAT)
        arrays = load_file(file)
        probe = Probe(*(arrays.pop(field.name) for field in fields(Probe)))
        return cls(probe, Calibration(**arrays))
