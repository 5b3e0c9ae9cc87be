from dataclasses import replace

import numpy as np
import pytest
from dicom_files import compressed, dataset, saved, scene
from pydicom import uid

from cxreport.imaging.read import read_header, read_radiograph
from cxreport.imaging.reduced import reduced_file
from cxreport.imaging.settings import PixelRecipe
from cxreport.settings import Limits


@pytest.mark.parametrize("rendering", ["presentation", "percentile", "equalised"])
@pytest.mark.parametrize(
    "syntax",
    [
        uid.ImplicitVRLittleEndian,
        uid.ExplicitVRBigEndian,
        uid.DeflatedExplicitVRLittleEndian,
        uid.RLELossless,
    ],
)
def test_a_reduced_image_reads_exactly_as_the_whole_one_did(rendering, syntax):
    tags = {
        "PatientName": "Müller".encode("latin-1"),
        "ViewPosition": "PA",
        "PresentationLUTShape": "INVERSE",
    }
    image = dataset(scene(300, 200), SpecificCharacterSet="ISO_IR 192", **tags)
    file = compressed(image, syntax) if syntax.is_compressed else saved(image, syntax)
    recipe = PixelRecipe(size=32, rendering=rendering)
    whole = read_radiograph(file, recipe, Limits())
    small = reduced_file(read_header(file, Limits()), whole)
    again = read_radiograph(small, recipe, Limits())
    assert np.array_equal(again.pixels, whole.pixels) and len(small) < 2000
    assert (again.rows, again.columns, again.warnings) == (300, 200, whole.warnings) and whole.warnings
    assert replace(again.tags, pixel_count=60_000) == whole.tags and tags["PatientName"] in small
