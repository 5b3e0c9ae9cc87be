import pytest
from PIL import Image

from cxreport.data.phantoms.study import phantom_study
from cxreport.errors import CxreportError
from cxreport.inference.grouping import group_into_studies


def pictures(folder, count):
    files = [folder / f"{number}.png" for number in range(count)]
    for file in files:
        Image.new("L", (64, 64)).save(file)
    return files


def test_dicom_is_grouped_by_study_and_an_unreadable_file_stands_alone(tmp_path):
    first, second = [study.files for index in range(4) if len((study := phantom_study(0, index)).files) == 2][
        :2
    ]
    for name, content in zip("abcde", [first[0], second[0], b"notes", first[1], second[1]], strict=True):
        (tmp_path / name).write_bytes(content)
    (tmp_path / "DICOMDIR").touch()
    groups = group_into_studies([tmp_path], each=False)
    assert ["".join(file.name for file in group) for group in groups] == ["ad", "be", "c"]


def test_three_pictures_are_one_study_and_four_need_each(tmp_path):
    files = pictures(tmp_path, 4)
    assert group_into_studies(files[:3], each=False) == [files[:3]]
    assert group_into_studies(files, each=True) == [[file] for file in files]
    with pytest.raises(CxreportError, match="--each"):
        group_into_studies(files, each=False)
