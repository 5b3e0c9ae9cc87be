"""The input gate: which studies a model may read, and which of those lie far from what it learned on."""

import math
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from cxreport.errors import Refusal, check_format
from cxreport.imaging.radiograph import Radiograph, View
from cxreport.imaging.views import view_of
from cxreport.inference.screen_tags import NOT_A_CHEST, check_tags, of_image

FORMAT = 1
SCREEN_FILE = "screen.safetensors"

UNFAMILIAR = (
    "This study is unfamiliar: it looks unlike nearly all that the model learned from, "
    "so the draft is less reliable."
)
MIRRORED = (
    "The frontal view may be mirrored, or the heart may lie on the right. "
    "Check the side marker before trusting any left or right in the draft."
)

type Encode = Callable[[np.ndarray], np.ndarray]
"""uint8 [N, H, W] -> float16 [N, K, D], by the shared, frozen encoder."""


class Kind(NamedTuple):
    """What a picture may be. A linear probe tells few kinds apart only if each has one layout."""

    view: View | None
    turns: int = 0
    inverted: bool = False


VIEWS: tuple[View, View] = ("frontal", "lateral")
KINDS = (
    *(Kind(view) for view in VIEWS),
    *(Kind(view, turns) for view in VIEWS for turns in (1, 2, 3)),
    *(Kind(view, inverted=True) for view in VIEWS),
    Kind(None),
)
_UPRIGHT = np.array([kind in map(Kind, VIEWS) for kind in KINDS])
_SPOILED = np.array([kind != Kind(kind.view) for kind in KINDS])

# A picture's scores sum to 1. A lateral is only ever read beside a frontal, so it needs less.
_LEAST_SCORE = {"frontal": 0.5, "lateral": 0.25}
_MOST_SPOILED_SCORE = 0.3
_SURELY_MIRRORED = 0.6
LAYOUT_SIDE = 4


class Admitted(NamedTuple):
    features: np.ndarray
    """[V, K, D], in the order of the images."""
    views: list[View]
    warnings: list[str]


@dataclass(frozen=True, eq=False)
class Screen:
    kinds: np.ndarray
    """[L + 1, len(KINDS)]: a probe on the layout."""
    mirror: np.ndarray
    """[L + 1]: a probe on a frontal view's layout, which gives 1 if it is mirrored and 0 if not."""
    centre: np.ndarray
    whitener: np.ndarray
    farthest: np.ndarray
    """A frontal view whose `distances` exceed this is unfamiliar."""
    youngest: np.ndarray
    """In years."""
    knows_laterals: np.ndarray

    @classmethod
    def load(cls, file: Path) -> Self:
        with safe_open(file, "np") as opened:
            check_format(file, int(opened.metadata()["format"]), FORMAT)
        return cls(**load_file(file))

    def save(self, file: Path) -> None:
        arrays = {name: np.array(value, np.float32, order="C") for name, value in asdict(self).items()}
        save_file(arrays, file, {"format": str(FORMAT)})

    def admit(self, radiographs: Sequence[Radiograph], encode: Encode) -> Admitted:
        """Raises a `Refusal` for a study that must not be read."""
        check_tags([one.tags for one in radiographs], float(self.youngest))
        # A probe that never saw a lateral takes some for frontals.
        if not self.knows_laterals and "lateral" in (seeming := list(map(view_of, radiographs))):
            raise Refusal(
                "lateral_not_learned",
                "This model learned from frontal views only. Send the PA or AP image alone.",
                seeming.index("lateral"),
            )
        return self.admit_encoded(encode(np.stack([one.pixels for one in radiographs])))

    def admit_encoded(self, features: np.ndarray) -> Admitted:
        """The checks on the pixels, for one study's features [V, K, D]."""
        wide = features.astype(np.float32)
        layout = layouts(wide)
        views: list[View] = []
        for index, scores in enumerate(layout @ self.kinds):
            try:
                views.append(_view(scores))
            except Refusal as refusal:
                raise of_image(refusal, index, len(features)) from None
        if "frontal" not in views:
            raise Refusal("no_frontal_view", "The study has no frontal view. Send the PA or AP image too.")
        frontal = np.array(views) == "frontal"
        doubts = {
            UNFAMILIAR: distances(wide[frontal].mean(axis=1), self.centre, self.whitener) > self.farthest,
            MIRRORED: layout[frontal] @ self.mirror > _SURELY_MIRRORED,
        }
        return Admitted(features, views, [warning for warning, found in doubts.items() if found.any()])

    def whitened(self, features: np.ndarray) -> np.ndarray:
        """One frontal view's [K, D] -> [D], along the training studies' axes, the main one first."""
        return ((features.mean(axis=0, dtype=np.float32) - self.centre) @ self.whitener)[::-1]


def _view(scores: np.ndarray) -> View:
    """A film is never put right: a flipped one looks turned, and turning it back would swap its sides."""
    if scores[_SPOILED].max() > _MOST_SPOILED_SCORE:
        scores = np.where(_UPRIGHT, 0, scores)
    kind = KINDS[scores.argmax()]
    if kind.turns:
        raise Refusal("rotated", "The image seems to be on its side or upside down. Export it upright.")
    if kind.inverted:
        raise Refusal(
            "inverted", "The image seems to be a negative. Export it with bone white and air black."
        )
    if kind.view is None or scores.max() < _LEAST_SCORE[kind.view]:
        raise Refusal(
            NOT_A_CHEST, "The image does not look like a chest radiograph. Send a whole chest X-ray."
        )
    return kind.view


def layouts(features: np.ndarray) -> np.ndarray:
    """[N, K, D] -> [N, L + 1]: what lies where on a coarse grid, at unit length, then a 1 for the bias."""
    coarse = (_pooling(features.shape[1]) @ features).reshape(len(features), -1)
    coarse /= np.linalg.norm(coarse, axis=1, keepdims=True).clip(min=1e-12)
    return np.hstack([coarse, np.ones((len(coarse), 1), np.float32)])


def distances(embeddings: np.ndarray, centre: np.ndarray, whitener: np.ndarray) -> np.ndarray:
    """[N, D] -> [N]: Mahalanobis distances."""
    lengths: np.ndarray = np.linalg.norm((embeddings - centre) @ whitener, axis=1)
    return lengths


@cache
def _pooling(regions: int) -> np.ndarray:
    """[coarse cells, K]: each region's share of each cell, for a grid of any size."""
    side = math.isqrt(regions)
    along = np.eye(side, dtype=np.float32).repeat(LAYOUT_SIDE, axis=0).reshape(-1, side, side).mean(axis=1)
    return np.kron(along, along)
