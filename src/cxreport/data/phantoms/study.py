"""One phantom study. It depends on its seed and index alone."""

import io
from dataclasses import dataclass, field
from datetime import date, timedelta

from numpy.random import Generator, default_rng
from pydicom import Dataset

from cxreport.data.phantoms import frontal, lateral, report
from cxreport.data.phantoms.detector import DETECTORS
from cxreport.data.phantoms.subject import Drawn, Patient
from cxreport.data.phantoms.wording import pick

_LATERAL_SHARE = 0.75
_PATIENT, _STUDY = 0, 1  # separate random streams


@dataclass(frozen=True)
class PhantomStudy:
    files: list[bytes] = field(repr=False)
    """DICOM files: the frontal, and then the lateral if there is one."""
    accession: str
    indication: str
    findings: str
    impression: str
    drawn: Drawn


def phantom_study(seed: int, index: int) -> PhantomStudy:
    rng = default_rng([seed, _STUDY, index])
    # One study in four is a return visit by the first patient of its group of five.
    number = index - index % 5 if rng.random() < 0.25 else index
    patient = Patient.random(f"PH{seed:03d}{number:07d}", default_rng([seed, _PATIENT, number]))
    drawn = Drawn.random(rng)
    accession = f"{seed:03d}{index:07d}"
    return PhantomStudy(
        files=_files(patient, drawn, accession, rng),
        accession=accession,
        indication=pick(rng, "indication", "any"),
        findings=report.findings(drawn, rng),
        impression=report.impression(drawn, rng),
        drawn=drawn,
    )


def _files(patient: Patient, drawn: Drawn, accession: str, rng: Generator) -> list[bytes]:
    detector = DETECTORS[rng.integers(len(DETECTORS))]
    header = _study_header(patient, accession, rng)
    views = [("PA", ["L", "F"], frontal.draw)]
    if rng.random() < _LATERAL_SHARE:
        views.append(("LL", ["P", "F"], lateral.draw))
    files = []
    for number, (position, orientation, draw) in enumerate(views, 1):
        image = detector.record(draw(patient, drawn, rng), rng)
        image.update(header)
        image.SeriesInstanceUID, image.SOPInstanceUID = _uid(rng), _uid(rng)
        image.SeriesNumber, image.InstanceNumber = number, 1
        image.ViewPosition = position if detector.states_view else ""
        image.PatientOrientation = orientation
        file = io.BytesIO()
        image.save_as(file, enforce_file_format=True)
        files.append(file.getvalue())
    return files


def _study_header(patient: Patient, accession: str, rng: Generator) -> Dataset:
    day = date(2021, 1, 1) + timedelta(days=int(rng.integers(4 * 365)))
    header = Dataset()
    header.PatientID, header.PatientName, header.PatientSex = patient.id, patient.name, patient.sex
    header.PatientBirthDate = f"{patient.born:%Y%m%d}"
    header.PatientAge = f"{int((day - patient.born).days / 365.25):03d}Y"
    header.StudyInstanceUID, header.AccessionNumber, header.StudyID = _uid(rng), accession, accession
    header.StudyDate, header.StudyTime = f"{day:%Y%m%d}", "120000"
    header.ReferringPhysicianName = ""
    header.InstitutionName = "Phantomville Infirmary"
    header.BodyPartExamined = "CHEST"
    header.ImageType = ["DERIVED", "PRIMARY"]
    header.ImageComments = "Synthetic phantom. It shows no real person."
    return header


def _uid(rng: Generator) -> str:
    return f"2.25.{int.from_bytes(rng.bytes(16))}"
