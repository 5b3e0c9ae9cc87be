import io

import numpy as np
import pytest
from dicom_files import dicom
from PIL import Image

from cxreport.gateway.previews import as_png
from cxreport.settings import Limits


def preview(tmp_path, rows, columns, photometric="MONOCHROME2"):
    ramp = np.tile(np.linspace(0, 4095, columns).astype(np.uint16), (rows, 1))
    (tmp_path / "image").write_bytes(dicom(ramp, 12, photometric))
    return np.asarray(Image.open(io.BytesIO(as_png(tmp_path / "image", Limits()))))


@pytest.mark.parametrize(("shape", "shown"), [((60, 40), (60, 40)), ((100, 3072), (50, 1536))])
def test_a_picture_keeps_its_proportions_and_is_never_enlarged(tmp_path, shape, shown):
    assert preview(tmp_path, *shape).shape == shown


def test_monochrome1_is_shown_with_low_values_bright(tmp_path):
    picture = preview(tmp_path, 60, 40, "MONOCHROME1")
    assert picture[0, 0] > 245 and picture[0, -1] < 10
