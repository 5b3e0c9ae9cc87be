"""Fits the input gate from an archive's images and from pictures made out of them."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from cxreport.data.phantoms.canvas import Layer
from cxreport.imaging.radiograph import View
from cxreport.inference.screen import KINDS, LAYOUT_SIDE, Encode, Kind, Screen, distances, layouts
from cxreport.training.screening.chests import layer_of, picture_of, roughened
from cxreport.training.screening.negatives import negative
from cxreport.training.screening.settings import ScreenSettings

ENOUGH_CHILDREN = 100

_RIDGE = 0.3  # against the layouts' total variance
_SHRINKAGE = 0.1  # against the embeddings' mean variance


class Films(NamedTuple):
    """Some of the archive's images of one view."""

    pixels: np.ndarray
    features: np.ndarray


class _Example(NamedTuple):
    kind: Kind
    mirrored: bool
    pixels: np.ndarray


def fit_screen(
    films: Mapping[View, Films],
    embeddings: np.ndarray,
    ages: np.ndarray,
    encode: Encode,
    settings: ScreenSettings,
) -> Screen:
    """`embeddings` [N, D] are of frontal views, with each patient's together. An unknown age is NaN."""
    made = list(_generated(films, settings.generated_images))
    real = [_Example(Kind(view), False, pixels) for view, some in films.items() for pixels in some.pixels]
    features = [encode(np.stack([one.pixels for one in made])), *(some.features for some in films.values())]
    layout = layouts(np.concatenate(features))
    kinds = np.array([[one.kind == kind for kind in KINDS] for one in made + real])
    mirrored = np.array([one.mirrored for one in made + real])
    frontal = kinds[:, KINDS.index(Kind("frontal"))]
    return Screen(
        _probe(layout, kinds),
        # The asymmetry is a symmetric linear map, so it can move from the layouts to the weights.
        _asymmetry(_probe(_asymmetry(layout[frontal]), mirrored[frontal])[None])[0],
        *_familiar(embeddings, settings.unfamiliar_share),
        np.array(_youngest(ages, settings.adult_age)),
        np.array("lateral" in films),
    )


def _generated(films: Mapping[View, Films], count: int) -> Iterator[_Example]:
    rng = np.random.default_rng(0)
    for kind in KINDS:
        if source := films.get(kind.view or "frontal"):
            for number in range(round(count * _share(kind))):
                # Laterals face either way, a heart may lie on the right, and a turned film may be flipped.
                mirrored = number % 2 == 1
                chest = layer_of(rng.choice(source.pixels))[:, :: -1 if mirrored else 1]
                layer = _shown_as(kind, chest, rng) if kind.view else negative(number, chest, rng)
                yield _Example(kind, mirrored, picture_of(layer, source.pixels.shape[-1]))


def _share(kind: Kind) -> float:
    if kind.turns:
        return 0.03
    if kind.inverted:
        return 0.07
    return {"frontal": 0.22, "lateral": 0.12, None: 0.34}[kind.view]


def _shown_as(kind: Kind, chest: Layer, rng: Generator) -> Layer:
    # The archive itself supplies the upright films that are not rough.
    if kind == Kind(kind.view) or rng.random() < 0.5:
        chest = roughened(chest, rng)
    return np.rot90(1 - chest if kind.inverted else chest, kind.turns)


def _probe(layout: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Ridge regression with a free bias, solved in its dual since examples are fewer than dimensions."""
    mean, base = layout.mean(axis=0), targets.mean(axis=0)
    centred = layout - mean
    kernel = centred @ centred.T
    penalty = _RIDGE * kernel.diagonal().mean() * np.eye(len(kernel))
    weights: np.ndarray = centred.T @ np.linalg.solve(kernel + penalty, targets - base)
    weights[-1] = base - mean @ weights
    return weights


def _asymmetry(layout: np.ndarray) -> np.ndarray:
    """Each cell less the one opposite. What both sides share, such as a unit's processing, drops out."""
    cells = layout[:, :-1].reshape(len(layout), LAYOUT_SIDE, LAYOUT_SIDE, -1)
    return np.hstack([(cells - cells[:, :, ::-1]).reshape(len(layout), -1), layout[:, -1:]])


def _familiar(embeddings: np.ndarray, share: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """One half gives the cloud its shape, and the other its edge, which is then true of unseen studies."""
    fitted, held_out = np.array_split(embeddings, 2)
    centre = fitted.mean(axis=0)
    variances, axes = np.linalg.eigh((fitted - centre).T @ (fitted - centre) / len(fitted))
    whitener = axes / np.sqrt(variances + _SHRINKAGE * variances.mean() + 1e-9)
    return centre, whitener, np.quantile(distances(held_out, centre, whitener), 1 - share, method="weibull")


def _youngest(ages: np.ndarray, adult_age: int) -> int:
    """A few children, or a few mistyped ages, do not make a model for children."""
    children = np.sort(ages[ages < adult_age])
    return int(children[ENOUGH_CHILDREN - 1]) if len(children) >= ENOUGH_CHILDREN else adult_age
