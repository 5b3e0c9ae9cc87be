import pytest
from dicom_files import dicom, scene
from pydicom import uid

from cxreport.gateway.pacs.selection import select

KINDS = {
    "frontal": {"BodyPartExamined": "PORTABLE CHEST", "SeriesNumber": 2},
    "lateral": {"SeriesNumber": 10},
    "hand": {"BodyPartExamined": "HAND", "SeriesNumber": 11},
    "twin": {"SOPClassUID": uid.DigitalXRayImageStorageForProcessing, "BodyPartExamined": "CHEST"},
    "screen": {"SOPClassUID": uid.SecondaryCaptureImageStorage},
    "loop": {"NumberOfFrames": 2},
    "slice": {"SOPClassUID": uid.CTImageStorage, "InstanceNumber": 1},
    "next slice": {"SOPClassUID": uid.CTImageStorage, "InstanceNumber": 2},
}


@pytest.mark.parametrize(
    ("sent", "read"),
    [
        (list(reversed(KINDS)), ["frontal", "lateral"]),
        (["hand", "lateral", "twin"], ["lateral", "hand"]),
        (["twin", "screen"], ["screen"]),
        (["twin", "slice"], ["twin"]),
        (["next slice", "slice"], ["slice"]),
    ],
)
def test_only_the_best_kind_of_image_in_a_study_is_read(tmp_path, sent, read):
    for name in sent:
        (tmp_path / name).write_bytes(dicom(scene(), **KINDS[name]))
    chosen, left_out = select({name: tmp_path / name for name in sent})
    assert chosen == read and set(left_out) == set(sent) - set(read)
