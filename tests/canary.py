"""A hospital export of phantoms with an identity planted everywhere, and a search for it."""

import io
import zipfile

import pandas as pd
import pydicom
from exports import write_table

from cxreport.data.phantoms.study import phantom_study

FAMILY, GIVEN, RECORD, ACCESSION = "Quillfeather", "Zebediah", "MRN7734190", "QX55102"
BORN = ["19470823", "1947-08-23", "08/23/1947", "23 August 1947"]
CANARIES = [FAMILY, GIVEN, RECORD, RECORD.removeprefix("MRN"), ACCESSION, *BORN]


def write_canary_export(folder, studies=12):
    """Every patient has the name, so no floor on word counts can hide a leak. Two inputs get rejected."""
    rows = []
    for index in range(studies):
        study = phantom_study(0, index)
        record, accession = f"{RECORD}{index:03d}", f"{ACCESSION}{index:03d}"
        for number, content in enumerate(study.files):
            image = pydicom.dcmread(io.BytesIO(content))
            image.PatientName, image.PatientID = f"{FAMILY.upper()}^{GIVEN.upper()}", record
            image.PatientBirthDate, image.AccessionNumber = BORN[0], accession
            image.StudyDescription = image.ImageComments = f"Chest of {GIVEN} {FAMILY}"
            path = folder / f"{FAMILY}_{GIVEN}_{record}" / f"{BORN[0]}_{number}"
            path.parent.mkdir(parents=True, exist_ok=True)
            image.save_as(path)
        report = (
            f"Patient: {FAMILY}, {GIVEN}  DOB: {BORN[2]}  MRN: {record}\n\n"
            f"INDICATION: {GIVEN} {FAMILY.lower()}, born {BORN[3]}, {record}. {study.indication}\n\n"
            f"FINDINGS: {study.findings} {FAMILY}'s chest was imaged under {accession}.\n\n"
            f"IMPRESSION: {study.impression} Discussed with {GIVEN} {FAMILY} ({BORN[1]})."
        )
        rows.append((accession, record, f"{FAMILY}, {GIVEN}", BORN[1], report))
    rows.append(
        (f"{ACCESSION}999", f"{RECORD}999", f"{FAMILY}, {GIVEN}", BORN[1], f"{FAMILY} did not attend.")
    )
    write_table(folder / f"{FAMILY}_reports.csv", ["Accession", "MRN", "Patient Name", "DOB", "Report"], rows)
    (folder / f"{FAMILY}_{RECORD}.dcm").write_bytes(bytes(128) + b"DICM" + FAMILY.encode())
    return folder


def canaries_in(content: bytes):
    return [canary for canary in CANARIES if canary.lower().encode() in content.lower()]


def leaks(folder):
    """{path: canaries} under `folder`, inside Parquet and zip files too. The private rejected.csv aside."""
    found = {}
    for path in folder.rglob("*"):
        if path.is_file() and path.name != "rejected.csv":
            name = str(path.relative_to(folder))
            if canaries := canaries_in(name.encode() + _contents(path)):
                found[name] = canaries
    return found


def _contents(path):
    content = path.read_bytes()
    if content.startswith(b"PAR1"):
        return content + pd.read_parquet(path).to_json(orient="split").replace("\\/", "/").encode()
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            return b"".join(map(archive.read, archive.namelist()))
    return content
