import pytest
from dicom_files import dicom, scene
from PIL import Image
from pydicom import Dataset, uid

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


def test_a_report_among_a_studys_files_stands_alone_and_an_image_that_is_cut_short_does_not(tmp_path):
    for name, kind in {
        "cut": uid.ComputedRadiographyImageStorage,
        "dose": uid.XRayRadiationDoseSRStorage,
    }.items():
        header = Dataset()
        header.update({"SOPClassUID": kind, "SOPInstanceUID": "2.25.2", "StudyInstanceUID": "2.25.7"})
        header.save_as(tmp_path / name, implicit_vr=True, enforce_file_format=True)
    (tmp_path / "frontal").write_bytes(dicom(scene(), StudyInstanceUID="2.25.7"))
    groups = group_into_studies([tmp_path], each=False)
    assert [[file.name for file in group] for group in groups] == [["cut", "frontal"], ["dose"]]


def test_a_file_browsers_thumbnails_do_not_join_the_study(tmp_path):
    folder = tmp_path / ".export"
    (folder / ".thumbnails").mkdir(parents=True)
    pictures(folder / ".thumbnails", 1)
    (folder / "Thumbs.db").touch()
    files = pictures(folder, 2)
    assert group_into_studies([folder], each=False) == [files]


def test_a_link_that_leads_to_no_file_is_kept_to_be_refused(tmp_path):
    (tmp_path / "broken").symlink_to("gone.dcm")
    (tmp_path / "loop").symlink_to(tmp_path)
    assert group_into_studies([tmp_path], each=False) == [[tmp_path / "broken"], [tmp_path / "loop"]]


def test_three_pictures_are_one_study_and_four_need_each(tmp_path):
    files = pictures(tmp_path, 4)
    assert group_into_studies(files[:3], each=False) == [files[:3]]
    assert group_into_studies(files, each=True) == [[file] for file in files]
    with pytest.raises(CxreportError, match="--each"):
        group_into_studies(files, each=False)
