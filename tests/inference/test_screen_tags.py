import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydicom import uid

from cxreport.errors import Refusal
from cxreport.imaging.radiograph import Tags
from cxreport.inference.screen_tags import check_tags


def refusal_of(*headers, youngest=18):
    with pytest.raises(Refusal) as caught:
        check_tags(headers, youngest)
    return caught.value


@pytest.mark.parametrize(
    "tags",
    [
        Tags(modality="CT", body_part="CHEST"),
        Tags(modality="MG", sop_class=uid.SecondaryCaptureImageStorage),
        Tags(sop_class=uid.CTImageStorage),
        Tags(sop_class=uid.EnhancedMRImageStorage),
        Tags(sop_class=uid.UltrasoundImageStorage),
        Tags(modality="DX", sop_class=uid.DigitalMammographyXRayImageStorageForPresentation),
    ],
)
def test_another_modality_is_refused_and_the_image_is_named(tags):
    refusal = refusal_of(Tags(), tags)
    assert refusal.code == "not_a_chest_radiograph"
    assert refusal.message.startswith("Image 2 of 2: ")


@pytest.mark.parametrize(
    "tags",
    [
        Tags(),
        Tags(modality="CR", sop_class=uid.ComputedRadiographyImageStorage, body_part="ABDOMEN"),
        Tags(modality="DX", sop_class=uid.DigitalXRayImageStorageForPresentation, age=18),
        Tags(modality="OT", sop_class=uid.SecondaryCaptureImageStorage),
    ],
)
def test_a_header_that_could_be_of_an_adults_chest_passes(tags):
    assert check_tags([tags], 18) is None


@pytest.mark.parametrize(
    ("field", "one", "other"),
    [
        ("patient_id", "4711", "4712"),
        ("birth_date", "19500101", "19500102"),
        ("patient_name", "ROE^JO", "ROE^AL"),
    ],
)
def test_two_patients_are_refused_without_being_named(field, one, other):
    refusal = refusal_of(Tags(**{field: one}), Tags(), Tags(**{field: other}))
    assert refusal.code == "two_patients"
    assert one not in refusal.message


@settings(derandomize=True, max_examples=25)
@given(st.lists(st.text("ABCDÉÖ", min_size=1), min_size=3, max_size=3))
def test_one_name_written_in_several_ways_is_one_patient(parts):
    family, first, middle = parts
    names = [f"{family}^{first}^{middle}^^", f"{first} {family}".lower(), ""]
    assert check_tags([Tags(patient_name=name) for name in names], 18) is None


def test_a_child_is_refused_unless_the_model_knows_that_age():
    assert refusal_of(Tags(), Tags(age=17.9)).code == "child"
    assert refusal_of(Tags(age=0), youngest=2).code == "child"
    assert check_tags([Tags(age=7)], 2) is None


def test_an_earlier_film_of_the_same_patient_is_refused():
    today = Tags(patient_id="4711", study_uid="2.25.2", study_date="20300301")
    earlier = Tags(patient_id="4711", study_uid="2.25.1", study_date="20290105")
    assert refusal_of(today, Tags(), earlier).code == "two_studies"


@pytest.mark.parametrize(
    ("study", "day"), [("2.25.2", "20300302"), ("2.25.1", "20300301"), ("", "20300302"), ("2.25.1", "")]
)
def test_a_date_or_a_study_uid_alone_does_not_make_two_studies(study, day):
    headers = [Tags(study_uid="2.25.2", study_date="20300301"), Tags(study_uid=study, study_date=day)]
    assert check_tags(headers, 18) is None
