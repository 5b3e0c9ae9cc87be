"""Expected values are worked by hand from the formulas of PS3.3 C.11."""

import numpy as np
import pytest
from dicom_files import dataset, dicom, lut, saved, scene
from hypothesis import given
from hypothesis import strategies as st
from pydicom import uid

from cxreport.imaging.read import read_radiograph
from cxreport.imaging.settings import PixelRecipe
from cxreport.settings import Limits

GREY = scene(32, 32)
STEPS = (0, 1000, 2000, 4095)


def read(file):
    return read_radiograph(file, PixelRecipe(size=32), Limits())


def stripes(levels=STEPS, dtype=np.uint16):
    return np.tile(np.repeat(np.array(levels, dtype), 8), (32, 1))


def greys(file):
    return read(file).pixels[0, ::8].tolist()


@pytest.mark.parametrize(
    ("function", "expected"),
    [("LINEAR", [0, 64, 191, 255]), ("LINEAR_EXACT", [0, 64, 191, 255]), ("SIGMOID", [0, 60, 184, 255])],
)
def test_the_first_window_is_applied_with_its_function(function, expected):
    file = dicom(stripes(), 12, WindowCenter=[1500, 9], WindowWidth=[2000, 9], VOILUTFunction=function)
    assert greys(file) == expected


def test_the_window_applies_to_rescaled_values_and_inversion_comes_after_it():
    tags = {"RescaleSlope": 2, "RescaleIntercept": -1000, "WindowCenter": 2000, "WindowWidth": 4000}
    assert greys(dicom(stripes(), 12, "MONOCHROME1", **tags)) == [255, 191, 64, 0]


@pytest.mark.parametrize("entry", ["u1", "<u2"])
def test_an_8_bit_lut_is_indexed_by_all_12_bits_and_wins_over_the_window(entry):
    ramp = lut((np.arange(4096) // 16).astype(entry), bits=8)
    file = dicom(stripes(), 12, VOILUTSequence=ramp, WindowCenter=1500, WindowWidth=2000)
    assert greys(file) == [0, 62, 125, 255]


def test_a_lut_may_start_below_zero_and_holds_its_end_values():
    ramp = lut(np.arange(256, dtype="<u2"), first=2**16 - 100)
    image = dataset(stripes((-900, -50, 100, 900), np.int16), 12, VOILUTSequence=ramp)
    assert greys(saved(image, uid.ImplicitVRLittleEndian)) == [0, 50, 200, 255]


def test_a_lut_of_length_zero_has_65536_entries():
    falling = lut(np.arange(2**16, dtype="<u2")[::-1])
    assert greys(dicom(stripes((0, 257, 514, 65535)), VOILUTSequence=falling)) == [255, 254, 253, 0]


@pytest.mark.parametrize(
    "tags",
    [
        {"WindowCenter": 2000, "WindowWidth": 0},
        {"WindowCenter": 90_000, "WindowWidth": 100},
        {"WindowCenter": None, "WindowWidth": 100},
        {"VOILUTSequence": lut(np.zeros(4096, "<u2"))},
    ],
)
def test_a_window_or_lut_that_is_of_no_use_is_set_aside_with_a_warning(tags):
    file = dicom(stripes(), 12, **tags)
    assert greys(file) == [0, 62, 125, 255]
    assert "not applied" in read(file).warnings[0]


def test_empty_values_count_as_absent():
    file = dicom(stripes(), 12, RescaleSlope=None, RescaleIntercept=None, WindowCenter=None, WindowWidth=None)
    assert greys(file) == [0, 62, 125, 255]
    assert read(file).warnings == ()


def test_padding_is_black_in_either_polarity_and_takes_none_of_the_range():
    pixels = stripes((100, 200, 600, 4095))
    assert greys(dicom(pixels, 12, PixelPaddingValue=4095)) == [0, 51, 255, 0]
    assert greys(dicom(4095 - pixels, 12, "MONOCHROME1", PixelPaddingValue=0)) == [0, 51, 255, 0]
    assert greys(dicom(pixels, 12, PixelPaddingValue=4095, PixelPaddingRangeLimit=500)) == [0, 255, 0, 0]


def test_a_contradictory_polarity_follows_the_shape_and_warns():
    radiograph = read(dicom(GREY, photometric="MONOCHROME1", PresentationLUTShape="IDENTITY"))
    assert (radiograph.pixels == GREY).all()
    assert "contradicts" in radiograph.warnings[0]


def test_values_beyond_a_wrong_bits_stored_do_not_wrap_round():
    radiograph = read(dicom(GREY.astype(np.uint16) * 20, 12))
    assert (radiograph.pixels == GREY).all()
    assert "BitsStored" in radiograph.warnings[0]


def test_an_overlay_in_the_high_bits_is_masked_off():
    pixels = GREY.astype(np.uint16) * 16
    pixels[5:9, 5:20] |= 0x8000
    assert (read(dicom(pixels, 12)).pixels == GREY).all()


@given(bits=st.integers(8, 16), signed=st.booleans(), inverted=st.booleans(), slope=st.integers(1, 9))
def test_the_picture_does_not_depend_on_depth_sign_polarity_or_rescale(bits, signed, inverted, slope):
    stored = (255 - GREY if inverted else GREY).astype(int) * 2 ** (bits - 8) - signed * 2 ** (bits - 1)
    photometric = "MONOCHROME1" if inverted else "MONOCHROME2"
    file = dicom(stored.astype("i2" if signed else "u2"), bits, photometric, RescaleSlope=slope)
    assert (read(file).pixels == GREY).all()
