import numpy as np
import pytest
from dicom_files import dicom, scene
from pacs import NOT_ASSESSED, WARNING, a_draft, captures
from PIL import ImageDraw

from cxreport.inference.draft import NOTICE


@pytest.fixture
def images(tmp_path):
    (file := tmp_path / "image").write_bytes(dicom(scene(), StudyInstanceUID="2.25.7", PatientID="42"))
    return [file]


@pytest.fixture
def written(monkeypatch):
    """The words that are painted, with no line breaks."""
    lines = []
    monkeypatch.setattr(ImageDraw.ImageDraw, "text", lambda _, place, line, *style: lines.append(line))
    return lambda: " ".join(" ".join(lines).split())


def test_each_asserted_finding_gets_a_picture_in_one_series_of_the_study(images, written):
    sentences = ["The heart is enlarged.", "No pneumothorax.", "There is a right pleural effusion."]
    first, second = captures(a_draft(sentences=sentences), images)
    assert (
        first.SeriesInstanceUID == second.SeriesInstanceUID and first.SOPInstanceUID != second.SOPInstanceUID
    )
    assert (second.StudyInstanceUID, second.InstanceNumber) == ("2.25.7", 2)
    assert [f"looked for: {sentence}" in written() for sentence in sentences] == [True, False, True]


def test_a_very_wide_image_is_drawn_no_wider_than_the_sheet(images, written):
    images[0].write_bytes(dicom(scene(16, 6000)))
    [capture] = captures(a_draft(), images)
    assert capture.Rows < 400


def test_a_long_report_is_wrapped_within_the_margins(images):
    [short], [long] = (captures(a_draft(sentences=["No edema."] * count), images) for count in (1, 60))
    assert long.Rows > short.Rows + 80
    assert not long.pixel_array[:, -12:].any()


def test_the_colour_lies_where_the_map_is_hot(images, written):
    [capture] = captures(a_draft(), images)
    pixels = capture.pixel_array.astype(int)
    shown, hot = np.argwhere(pixels.any(axis=-1)), np.argwhere(pixels[..., 0] - pixels[..., 2] > 40)
    assert (hot.mean(axis=0) > shown.mean(axis=0) + 100).all()  # the lower right quarter


@pytest.mark.parametrize(
    ("sentences", "caption"),
    [(["Cardiomegaly."], "Cardiomegaly."), (["No edema."], "marks no finding"), ([], "not a normal result")],
)
def test_every_picture_carries_the_notice_the_warnings_and_what_was_not_assessed(
    images, written, sentences, caption
):
    assert len(captures(a_draft(sentences=sentences), images)) == 1
    assert all(text in written() for text in ["AI DRAFT, UNVERIFIED", caption, NOTICE, WARNING, NOT_ASSESSED])
