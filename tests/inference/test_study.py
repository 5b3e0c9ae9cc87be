from concurrent.futures import ThreadPoolExecutor

import pytest
from dicom_files import dicom, scene

from cxreport.errors import Refusal
from cxreport.imaging.settings import PixelRecipe
from cxreport.inference.study import Study, read_study
from cxreport.settings import Limits

TALL, WIDE = dicom(scene(60, 40)), dicom(scene(40, 60))


def read(study):
    with ThreadPoolExecutor(2) as threads:
        return read_study(study, PixelRecipe(size=32), Limits(), threads.map)


def test_images_that_are_read_side_by_side_keep_their_order():
    assert [one.rows for one in read(Study([TALL, WIDE, WIDE]))] == [60, 40, 40]


def test_the_first_bad_image_refuses_the_study():
    with pytest.raises(Refusal, match="Image 2 of 3") as caught:
        read(Study([TALL, "no-such-file.dcm", b""]))
    assert (caught.value.code, caught.value.image) == ("unreadable_file", 1)


def test_one_path_in_place_of_a_list_is_not_read_letter_by_letter():
    with pytest.raises(TypeError, match="list of images"):
        read(Study("frontal.dcm"))
