import numpy as np

from cxreport.imaging.rendering import Stored, render
from cxreport.imaging.settings import PixelRecipe


def rendered(codes, rendering):
    stored = Stored(codes)
    return render(stored, stored.identity(), PixelRecipe(size=len(codes), rendering=rendering))


def test_percentile_clips_half_a_percent_at_each_end():
    codes = np.random.default_rng(0).gamma(2, 900, (200, 200)).astype(np.uint16)
    expected = np.interp(codes, np.percentile(codes, [0.5, 99.5]), [0, 255])
    assert np.abs(rendered(codes, "percentile") - expected).max() < 1


def test_equalised_spaces_levels_by_their_share_of_the_pixels():
    codes = np.repeat(np.array([0, 100, 200, 4000], np.uint16), [800, 160, 320, 320]).reshape(40, 40)
    assert np.unique(rendered(codes, "equalised")).tolist() == [0, 51, 153, 255]
