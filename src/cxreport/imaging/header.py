"""What a DICOM header says about the patient, the study and the view."""

import re
from collections.abc import Iterator
from datetime import date
from typing import Literal

from pydicom import Dataset
from pydicom.datadict import dictionary_has_tag, get_entry

from cxreport.imaging.dicom_file import number, sop_class, text, values
from cxreport.imaging.radiograph import SYNTHETIC_MANUFACTURER, Tags, View

_FRONTAL = re.compile(r"\b(PA|AP|FRONTAL|POSTERO ?ANTERIOR|ANTERO ?POSTERIOR)\b")
_LATERAL = re.compile(r"\b(LL|RL|LAT|LATERAL)\b(?! DECUB)")  # a decubitus film is shot from the front
_SEXES: dict[str, Literal["F", "M"]] = {"F": "F", "FEMALE": "F", "M": "M", "MALE": "M"}
_YEARS_PER_UNIT = {"": 1, "Y": 1, "M": 1 / 12, "W": 7 / 365.25, "D": 1 / 365.25}
OLDEST_LIVING = 120  # more comes of a stand-in, such as 999Y or a birth in 1900
_IDENTIFYING_KEYWORDS = {
    "AccessionNumber",
    "AdmissionID",
    "InstitutionAddress",
    "InstitutionName",
    "MedicalRecordLocator",
    "OtherPatientIDs",
    "PatientAddress",
    "PatientBirthDate",
    "PatientID",
    "PatientTelephoneNumbers",
    "ReferringPhysicianAddress",
    "ReferringPhysicianTelephoneNumbers",
    "StudyID",
}


def tags_of(dataset: Dataset) -> Tags:
    born, studied = _date(text(dataset, "PatientBirthDate")), _date(text(dataset, "StudyDate"))
    age = _years(text(dataset, "PatientAge"))
    if age is None and born and studied and born <= studied:
        age = (studied - born).days / 365.25
    manufacturer = text(dataset, "Manufacturer")
    return Tags(
        patient_id=text(dataset, "PatientID"),
        patient_name=text(dataset, "PatientName"),
        birth_date=f"{born:%Y%m%d}" if born else "",
        accession=text(dataset, "AccessionNumber"),
        study_uid=text(dataset, "StudyInstanceUID"),
        study_date=f"{studied:%Y%m%d}" if studied else "",
        age=None if age and age > OLDEST_LIVING else age,
        identifiers=tuple(dict.fromkeys(_identifiers(dataset))),
        sop_class=sop_class(dataset),
        modality=text(dataset, "Modality").upper(),
        body_part=text(dataset, "BodyPartExamined").upper(),
        view=_view(dataset),
        sex=_SEXES.get(text(dataset, "PatientSex").upper()),
        device=f"{manufacturer} {text(dataset, 'ManufacturerModelName')}".strip() or None,
        synthetic=manufacturer == SYNTHETIC_MANUFACTURER,
        pixel_count=int((number(dataset, "Rows") or 0) * (number(dataset, "Columns") or 0)),
    )


def view_named(name: str) -> View | None:
    """The view that a tag or a table's cell names. One that names both, or neither, is of no use."""
    words = re.sub(r"[^A-Z]+", " ", name.upper())
    frontal, lateral = bool(_FRONTAL.search(words)), bool(_LATERAL.search(words))
    if frontal == lateral:
        return None
    return "frontal" if frontal else "lateral"


def _view(dataset: Dataset) -> View | None:
    codes = [item for item in values(dataset, "ViewCodeSequence") if isinstance(item, Dataset)]
    return view_named(", ".join([text(dataset, "ViewPosition"), *(text(c, "CodeMeaning") for c in codes)]))


def _date(value: str) -> date | None:
    try:
        return date.fromisoformat(value.replace(".", ""))  # the old standard wrote 1999.12.31
    except ValueError:
        return None


def _years(age: str) -> float | None:
    """Zero years is what anonymisers write. A newborn's age is given in days."""
    match = re.fullmatch(r"(\d{1,3}) ?([YMWD]?)", age.upper())
    if not match or (int(match[1]) == 0 and match[2] in ("", "Y")):
        return None
    return float(int(match[1]) * _YEARS_PER_UNIT[match[2]])


def _identifiers(dataset: Dataset) -> Iterator[str]:
    for tag in filter(dictionary_has_tag, sorted(dataset.keys())):
        vr, *_, keyword = get_entry(tag)
        if vr in ("PN", "SQ") or keyword in _IDENTIFYING_KEYWORDS:
            for value in values(dataset, tag):
                if isinstance(value, Dataset):
                    yield from _identifiers(value)
                elif identifier := str(value).strip():
                    yield identifier
