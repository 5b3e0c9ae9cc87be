"""From stored pixels to the 8-bit square that a model sees.

Each step of the grey-level pipeline maps a stored value to a brightness, whatever the pixel's place. So the
steps are worked out on a table of at most 65,536 entries, and the image passes through that table once.
"""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from cxreport.imaging.radiograph import Picture
from cxreport.imaging.refusals import refusal
from cxreport.imaging.settings import PixelRecipe, Rendering

Codes = NDArray[np.uint8 | np.uint16]
Table = NDArray[np.float64]
"""A brightness, on any scale, for each code. Padding is NaN."""

_SAMPLE_SIDE = 600
_ROWS_AT_ONCE = 128


class Stored:
    """An image as its file holds it: a code for each pixel, and how often each occurs in an even sample."""

    def __init__(self, codes: Codes) -> None:
        self.codes = codes
        step = max(1, min(codes.shape) // _SAMPLE_SIDE)
        self.sample = np.ascontiguousarray(codes[::step, ::step])
        self.counts = np.bincount(self.sample.ravel(), minlength=int(codes.max()) + 1)

    def identity(self) -> Table:
        return np.arange(len(self.counts), dtype=np.float64)

    def occurring(self, table: Table) -> tuple[Table, NDArray[np.intp]]:
        """The brightnesses in the picture, padding aside, and their counts."""
        used = (self.counts > 0) & ~np.isnan(table)
        return table[used], self.counts[used]

    def span(self, table: Table, clip: float = 0) -> tuple[float, float]:
        """The darkest and the brightest level, once a share `clip` of the pixels is left off each end."""
        levels, counts = self.occurring(table)
        if not len(levels):
            return 0, 0
        low, high = np.quantile(levels, [clip, 1 - clip], weights=counts, method="inverted_cdf")
        return low, high

    def is_blank(self, table: Table) -> bool:
        """A side marker or a few burned-in words do not make a picture."""
        low, high = self.span(table, clip=0.01)
        return low == high


def render(stored: Stored, table: Table, recipe: PixelRecipe) -> Picture:
    if stored.is_blank(table):
        raise refusal("blank")
    greys = _greys(stored, table, recipe.rendering)
    picture = np.empty(stored.codes.shape, np.uint8)
    for top in range(0, len(picture), _ROWS_AT_ONCE):  # numpy widens indices to 64 bits: keep them in cache
        rows = slice(top, top + _ROWS_AT_ONCE)
        greys.take(stored.codes[rows], out=picture[rows], mode="clip")  # "raise" would copy
    square = (recipe.size, recipe.size)
    return np.array(Image.fromarray(picture).resize(square, Image.Resampling.BICUBIC, reducing_gap=2))


def _greys(stored: Stored, table: Table, rendering: Rendering) -> Picture:
    low, high = stored.span(table, clip=0.005 if rendering == "percentile" else 0)
    greys = np.clip((table - low) * 255 / (high - low), 0, 255)
    if rendering == "equalised":
        greys = _equalised(stored, np.floor(greys + 1e-9))
    return np.nan_to_num(greys).round().astype(np.uint8)


def _equalised(stored: Stored, greys: Table) -> Table:
    """Histogram equalisation of 256 levels, with the darkest at black."""
    levels, counts = stored.occurring(greys)
    at_or_below = np.bincount(levels.astype(np.intp), counts, minlength=256).cumsum()
    share = (at_or_below - at_or_below[0]) / (at_or_below[-1] - at_or_below[0])
    return np.interp(greys, np.arange(256), 255 * share)
