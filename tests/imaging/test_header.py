import pytest
from dicom_files import dataset, dicom, saved, scene
from pydicom import Dataset, config, uid

from cxreport.imaging.header import view_named
from cxreport.imaging.read import read_tags


def tags(**values):
    with config.disable_value_validation():
        return read_tags(dicom(scene(), **values))


def item(**values):
    found = Dataset()
    found.update(values)
    return found


@pytest.mark.parametrize(
    ("name", "view"),
    [
        *((name, "frontal") for name in ("PA", "ap", "Frontal", "POSTERO_ANTERIOR", "antero-posterior")),
        *((name, "lateral") for name in ("LL", "RL", "LARGE LATERAL", "left lateral", "Lat")),
        *((name, None) for name in ("", "N/A", "UNKNOWN", "RAO", "PA and lateral", "left lateral decubitus")),
    ],
)
def test_a_view_is_known_by_its_usual_names(name, view):
    assert view_named(name) == view


def test_the_view_code_serves_where_the_position_is_blank_and_cancels_one_that_it_contradicts():
    code = [item(CodeMeaning="left lateral")]
    assert tags(ViewPosition="", ViewCodeSequence=code).view == "lateral"
    assert tags(ViewPosition="PA", ViewCodeSequence=code).view is None


@pytest.mark.parametrize(
    ("age", "years"),
    [
        ("064Y", 64),
        ("62", 62),
        ("018M", 1.5),
        ("026W", 0.5),
        ("000D", 0),
        ("000Y", None),
        ("999Y", None),
        ("old", None),
    ],
)
def test_age_is_in_years_whatever_its_unit(age, years):
    assert tags(PatientAge=age).age == pytest.approx(years, abs=0.01)


def test_a_missing_age_comes_from_the_dates():
    found = tags(PatientBirthDate="1970.01.01", StudyDate="20200701")
    assert (found.birth_date, round(found.age, 1)) == ("19700101", 50.5)
    assert tags(PatientBirthDate="unknown", StudyDate="20200701").age is None


def test_identifiers_include_nested_ones_and_none_shows_in_the_repr():
    found = tags(
        PatientName="Quillfeather^Ysolde",
        PatientID="0071234",
        AccessionNumber="0005678",
        PatientBirthDate="19440302",
        InstitutionName="St Orrin",
        ReferringPhysicianName="Vantongeren^Pim",
        OtherPatientIDsSequence=[item(PatientID="X998877")],
    )
    expected = {
        "Quillfeather^Ysolde",
        "0071234",
        "0005678",
        "19440302",
        "St Orrin",
        "Vantongeren^Pim",
        "X998877",
    }
    assert set(found.identifiers) == expected
    assert not [value for value in expected if value in repr(found)]


def test_a_name_is_read_in_its_character_set_and_survives_an_invented_one():
    file = dicom(scene(), SpecificCharacterSet="ISO_IR 192", PatientName="Søren^Åse", PatientSex="F")
    assert read_tags(file).patient_name == "Søren^Åse"
    latin = dicom(scene(), SpecificCharacterSet="ISO_IR 100", PatientName="Søren^Åse")
    assert read_tags(latin.replace(b"ISO_IR 100", b"Not Given ")).patient_name == "Søren^Åse"


def test_the_header_is_read_where_the_pixels_would_be_refused():
    raw = dataset(scene(), SOPClassUID=uid.DigitalXRayImageStorageForProcessing, AccessionNumber="007")
    assert read_tags(saved(raw)[:-100]).accession == "007"
