"""Frontal or lateral, from the tags and from the picture. Nothing here is trained."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from PIL import Image, ImageFilter

from cxreport.imaging.radiograph import Picture, Radiograph, View

# On the frontal score. Beyond the outer two, the picture overrules a tag.
_SURELY_LATERAL, _BOUNDARY, _SURELY_FRONTAL = 0.33, 0.38, 0.6
_WHITE_LUNG_DEPTH = 0.2

# Places in the picture, once it is reduced to 64 pixels a side.
_SIDE = 64
_CHEST = slice(8, 44)
_MIDLINES = np.arange(20, 44)
_LUNG_OFFSETS = np.arange(4, 17)
_LUNG_HEIGHT = 28
_TILTS = (-16, -8, 0, 8, 16)

Grid = NDArray[np.float32]


def view_of(radiograph: Radiograph) -> View:
    """The tag stands unless the picture plainly contradicts it: many units tag both images of a study PA."""
    score = _frontal_score(radiograph.pixels)
    if radiograph.tags.view and _SURELY_LATERAL < score < _SURELY_FRONTAL:
        return radiograph.tags.view
    return "frontal" if score > _BOUNDARY else "lateral"


def _frontal_score(picture: Picture) -> float:
    """A frontal chest has a lung on each side of a bright column. A lateral has one, and air beside it."""
    small = Image.fromarray(picture).resize((_SIDE, _SIDE), Image.Resampling.BOX)
    # Thin bright things, such as leads, letters and the collimator's edge, would pass for walls.
    small = small.filter(ImageFilter.MinFilter(3)).filter(ImageFilter.MaxFilter(3))
    upright = _two_lungs(small) - _air_beside(np.asarray(small, np.float32))
    if upright >= _SURELY_FRONTAL:
        return upright
    # A film on its side is rare, so it needs twice the evidence.
    return max(upright, _two_lungs(small.rotate(90)) / 2, _two_lungs(small.rotate(270)) / 2)


def _two_lungs(small: Image.Image) -> float:
    """The depth of two dark fields, at the tilt, midline and height that suit them best."""
    contrast = max(float(np.asarray(small)[_CHEST, 4:-4].std(axis=1).mean()), 1)
    tilted = np.array([small.rotate(tilt, Image.Resampling.BILINEAR) for tilt in _TILTS], np.float32)
    # Bands of four rows blur the ribs away: [tilt, band, column].
    bands = tilted[:, _CHEST].reshape(len(_TILTS), -1, 4, _SIDE).mean(axis=2) / contrast
    # The geometric mean forgives one poor lung, but not a side with none.
    both = np.sqrt(_lung_depth(bands) * _lung_depth(bands[..., ::-1])[..., ::-1])
    return float(sliding_window_view(both, _LUNG_HEIGHT // 4, axis=1).mean(axis=-1).max())


def _lung_depth(bands: Grid) -> Grid:
    """For each midline, how far the field on its left lies below both the midline and the chest wall."""
    columns = _MIDLINES[:, None] - _LUNG_OFFSETS
    field = bands[..., columns]
    below_wall = np.maximum.accumulate(bands, axis=-1)[..., columns] - field
    below_midline = bands[..., _MIDLINES, None] - field
    # The mediastinum outshines the chest wall, so its lead counts for less.
    depth = np.minimum(below_wall, 0.6 * below_midline).clip(min=0).mean(axis=-1)
    # A field as white as the midline may be a lung full of fluid. Behind a lateral's back there is air.
    is_white = below_midline.max(axis=-1) < 0.5
    return np.where(is_white, depth.clip(min=_WHITE_LUNG_DEPTH), depth)


def _air_beside(small: Grid) -> float:
    """The share of the picture's width, at the level of the chest, that is black from either edge."""
    darkest, brightest = np.percentile(small, [1, 99])
    black = small[16:48] < darkest + 0.15 * (brightest - darkest)
    return float(sum(np.logical_and.accumulate(edge, axis=1).mean() for edge in (black, black[:, ::-1])))
