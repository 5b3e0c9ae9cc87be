import io

import pydicom
import pytest
from dicom_files import dataset, raster, saved, scene
from hypothesis import given
from hypothesis import strategies as st
from pacs import NOT_ASSESSED, WARNING, a_draft, captures, evidence, faults, sections, words
from pydicom import uid

from cxreport.errors import Refusal
from cxreport.gateway.results.instance import Reference, as_file
from cxreport.gateway.results.sr import structured_report
from cxreport.inference.draft import NOTICE, Refused

pytestmark = pytest.mark.filterwarnings("ignore:Unknown encoding")

REFUSED = Refused.of(Refusal("blank", "The image is blank."))
STUDY = {"StudyInstanceUID": "2.25.7", "SeriesInstanceUID": "2.25.8"}
SLOPPY = {"PatientSex": "MALE", "PatientBirthDate": "1958.03.12", "StudyDate": "0", "StudyTime": "9:5"}


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    def write(syntax=None, **tags):
        file = tmp_path_factory.mktemp("image") / "image"
        file.write_bytes(saved(dataset(scene(), **STUDY | tags), syntax))
        return file

    return write


def report_of(answer, *images, **more):
    return pydicom.dcmread(io.BytesIO(as_file(structured_report(answer, images, **more))))


def test_a_draft_goes_into_the_patients_study_as_preliminary_and_unverified(image):
    tags = {"PatientName": "Roe^Ann", "PatientID": "0042", "IssuerOfPatientID": "North", "StudyID": "9"}
    tags |= {"AccessionNumber": "A1", "PatientBirthDate": "19580312", "PatientSex": "F", "StudyTime": "0930"}
    report = report_of(a_draft(), image(**tags))
    assert {name: str(report[name].value) for name in tags} == tags
    assert report.StudyInstanceUID == "2.25.7" and report.SeriesInstanceUID != "2.25.8"
    assert (report.PreliminaryFlag, report.VerificationFlag) == ("PRELIMINARY", "UNVERIFIED")
    assert evidence(report) == ["2.25.1"]


def test_the_notice_and_warnings_come_first_and_what_was_not_assessed_stays_with_the_impression(image):
    draft = a_draft()
    found = sections(report_of(draft, image()))
    assert list(found)[:3] == ["Summary", "Findings", "Impressions"]
    assert found["Summary"] == [
        NOTICE,
        f"Warning: {WARNING}",
        f"Model grounded, version 3. Draft {draft.id}.",
    ]
    assert found["Findings"] == ["There is a left pleural effusion.", "The heart size is normal."]
    assert found["Impressions"] == ["Effusion.", NOT_ASSESSED]


def test_a_draft_with_no_sentences_says_so_and_has_no_empty_heading(image):
    found = sections(report_of(a_draft(sentences=()), image()))
    assert found["Summary"][-2:] == ["No sentences.", NOT_ASSESSED]
    assert not {"Findings", "Impressions"} & set(found)


def test_a_refusal_cannot_be_read_as_a_normal_report(image):
    report = report_of(REFUSED, image())
    assert report.SeriesDescription == "NO AI DRAFT: not a normal result"
    assert words(report).startswith("NO DRAFT (blank): The image is blank. This is not a normal result.")
    assert NOTICE in words(report) and not {"Findings", "Impressions"} & set(sections(report))


@pytest.mark.parametrize("syntax", [uid.ImplicitVRLittleEndian, uid.DeflatedExplicitVRLittleEndian])
@pytest.mark.parametrize(
    ("declared", "name"),
    [
        ("ISO_IR 192", "王^小東".encode()),
        ("ISO_IR 144", "Люксембург^Юля".encode("iso8859_5")),
        (["", "ISO 2022 IR 87"], b"Yamada^Tarou=\x1b$B;3ED\x1b(B^\x1b$BB@O:\x1b(B"),
        ("ISO_IR 192", "Müller^Jörg".encode("latin-1")),
        ("ISO_IR 100", "Müller^Jörg".encode()),
        ("Not Supplied", "Müller^Jörg".encode("latin-1")),
        (None, "Müller^Jörg".encode()),
    ],
)
def test_a_name_keeps_its_bytes_and_its_character_set_even_where_they_disagree(image, declared, name, syntax):
    tags = {"PatientName": name, "PatientID": name} | ({"SpecificCharacterSet": declared} if declared else {})
    report = report_of(a_draft(), image(syntax, **tags))
    assert [report.get_item(tag).value.rstrip() for tag in ("PatientName", "PatientID")] == [name, name]
    assert report.get("SpecificCharacterSet") == declared


def test_sloppy_values_are_mended_or_left_empty(image):
    report = report_of(a_draft(), image(**SLOPPY))
    assert [report[name].value for name in SLOPPY] == ["M", "19580312", "", ""]


def test_a_png_gives_a_report_with_no_patient_and_a_dicom_beside_it_gives_the_patient(image, tmp_path):
    (png := tmp_path / "png").write_bytes(raster(scene()))
    alone, beside = report_of(a_draft(), png), report_of(a_draft(), png, image(PatientID="7"))
    assert (alone.PatientID, alone.StudyInstanceUID.is_valid) == ("", True)
    assert (beside.PatientID, evidence(beside)) == ("7", ["2.25.1"])


@given(st.text(min_size=1).filter(str.strip))
def test_any_sentence_can_be_written_under_the_patients_character_set(cyrillic, sentence):
    assert words(report_of(a_draft(sentences=[f"A {sentence}"]), cyrillic)).isascii()


@pytest.fixture(scope="module")
def cyrillic(image):
    return image(SpecificCharacterSet="ISO_IR 144", PatientName="Люк")


@pytest.mark.integration
@pytest.mark.parametrize(
    "tags",
    [
        {},
        SLOPPY,
        {"SeriesInstanceUID": ""},
        {"SpecificCharacterSet": "Not Supplied", "PatientName": "Roe^Ann"},
        {"SpecificCharacterSet": "ISO_IR 192", "PatientName": "王^小東"},
    ],
)
def test_dciodvfy_finds_no_error_in_any_kind_of_result(image, tmp_path, tags):
    images = [image(**tags)]
    first = structured_report(a_draft(), images)
    results = [
        first,
        structured_report(a_draft(sentences=()), images),
        structured_report(REFUSED, images, 2, [Reference.to(first)]),
        *captures(a_draft(), images),
    ]
    for result in results:
        (file := tmp_path / "result").write_bytes(as_file(result))
        assert faults(file) == []
    del first.CompletionFlag
    file.write_bytes(as_file(first))
    assert faults(file)
