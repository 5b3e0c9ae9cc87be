"""A hospital's export: a tree of DICOM files, and tables of reports joined on accession or study UID."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from cxreport.data.decoding import Failure
from cxreport.data.export import Export
from cxreport.data.listing import File
from cxreport.data.reader import Reader
from cxreport.data.sources.report_table import TABLES, Row, report_rows
from cxreport.data.sources.source import Source
from cxreport.data.study import Image, Place, Study
from cxreport.imaging.radiograph import Tags
from cxreport.imaging.settings import Rendering

_NAMED_AS_NO_IMAGE = re.compile(r"\.(?!dcm$|dicom$|ima$)[a-z][a-z\d]*$|^(?:readme|version|lockfile)$")
_RADIOGRAPHY = {"CR", "DX", "DR", "RG", "XR", "OT", "SC", ""}
_DOCUMENTS = {"SR", "DOC", "KO", "PR"}
# The tag is too often empty or home-made to demand CHEST, so only standard terms for other parts count.
_OTHER_PARTS = {
    *("SKULL", "HEAD", "NECK", "CSPINE", "TSPINE", "LSPINE", "SPINE", "ABDOMEN", "PELVIS", "BREAST"),
    *("SHOULDER", "ARM", "HUMERUS", "ELBOW", "FOREARM", "WRIST", "HAND", "FINGER"),
    *("HIP", "FEMUR", "KNEE", "LEG", "ANKLE", "FOOT", "TOE", "EXTREMITY"),
}


@dataclass(repr=False)
class _Exam:
    """The files that share a study UID and an accession number."""

    uid: str
    accession: str
    files: list[File] = field(default_factory=list)
    patients: set[str] = field(default_factory=set)
    rows: list[Row] = field(default_factory=list)

    @cached_property
    def reports(self) -> list[Row]:
        """The first row of each wording. One that is blank, or only an addendum, gives way to any other."""
        if len(self.rows) == 1:
            return self.rows
        wordings: dict[tuple[str, ...], Row] = {}
        for row in self.rows:
            wordings.setdefault(tuple(row.words), row)
        return [row for words, row in wordings.items() if words] or self.rows[:1]


class Hospital(Source):
    name = "hospital"
    spans_folders = False  # two hospitals may use the same accession numbers

    @staticmethod
    def recognises(export: Export) -> bool:
        return bool(export.documents(*TABLES))

    def rendering(self) -> Rendering:
        return "presentation"

    def studies(self, reader: Reader) -> Iterator[Study]:
        rows = report_rows(self.export, self.settings.columns)
        exams = self._exams(reader)
        joined = list(self._settle(self._join(rows, exams)))
        # A table and a PACS may number their patients differently. Only if they do not is a mismatch a fault.
        compared = [_same_patient(row, exams) for row, exams in joined if row.patient_id]
        same_numbering = 2 * sum(compared) > len(compared)
        for row, matched in joined:
            patients = {patient for exam in matched for patient in exam.patients}
            study = Study(
                id=min(exam.uid or exam.accession for exam in matched),
                place=row.place,
                images=[Image(file) for file in sorted(file for exam in matched for file in exam.files)],
                text=row.text,
                patient=min(patients, default=row.patient_id),
                record=row.patient_id,
                accession=max(exam.accession for exam in matched) or row.accession,
            )
            if len({patient.lstrip("0") for patient in patients}) > 1:
                self.rejections.add_study(study, "two_patients", "The images carry different patient ids.")
            elif same_numbering and row.patient_id and not _same_patient(row, matched):
                detail = "The row and the images carry different patient ids."
                self.rejections.add_study(study, "patient_mismatch", detail)
            else:
                yield study

    def _exams(self, reader: Reader) -> list[_Exam]:
        tables = set(self.export.documents(*TABLES))
        exams: dict[tuple[str, str], _Exam] = {}
        for file, tags in reader.headers([file for file in self.export.files if file not in tables]):
            if _is_stray(file, tags):
                self.rejections.add(Place(file.path), "other", "stray_file", "It is not a DICOM file.")
                continue
            if isinstance(tags, Failure):
                self.rejections.add(Place(file.path), "image", *tags)
                continue
            if tags.modality in _DOCUMENTS:
                self.rejections.add(Place(file.path), "other", "not_an_image", "It is a document.")
                continue
            ids = (tags.study_uid, tags.accession.upper())
            exam = exams.get(ids) or exams.setdefault(ids, _Exam(*ids))
            if tags.modality not in _RADIOGRAPHY or _is_other_part(tags.body_part):
                detail = "Its tags give another modality or body part."
                self.rejections.add(Place(file.path), "image", "not_a_chest_radiograph", detail)
            else:
                exam.files.append(file)
                exam.patients.update([tags.patient_id.upper()] if tags.patient_id else [])
        return [exams[ids] for ids in sorted(exams)]

    def _join(self, rows: list[Row], exams: list[_Exam]) -> list[tuple[Row, list[_Exam]]]:
        by_uid, by_accession = defaultdict(list), defaultdict(list)
        for exam in exams:
            by_uid[exam.uid].append(exam)
            by_accession[exam.accession].append(exam)
        unpadded = {accession.lstrip("0") for accession in by_accession}
        joined = []
        for row in rows:
            matched = (row.study_uid and by_uid.get(row.study_uid)) or (
                row.accession and by_accession.get(row.accession)
            )
            if not matched and row.accession and row.accession.lstrip("0") in unpadded:
                detail = "The images have this accession number with other leading zeros. Export it as text."
                self.rejections.add(row.place, "report", "accession_lost_leading_zeros", detail)
            elif not matched:
                detail = "No DICOM file has this row's accession number or study UID."
                self.rejections.add(row.place, "report", "not_exported", detail)
            elif usable := [exam for exam in matched if exam.files]:
                joined.append((row, usable))
                for exam in usable:
                    exam.rows.append(row)
            else:
                detail = "None of this study's files is a chest radiograph."
                self.rejections.add(row.place, "report", "not_a_chest_radiograph", detail)
        for file in (file for exam in exams if not exam.rows for file in exam.files):
            detail = "No row has this file's accession number or study UID."
            self.rejections.add(Place(file.path), "image", "no_report", detail)
        return joined

    def _settle(self, joined: list[tuple[Row, list[_Exam]]]) -> Iterator[tuple[Row, list[_Exam]]]:
        """Of several rows for the same images, one stands if they all say the same, and none if not."""
        for row, exams in joined:
            own = [exam for exam in exams if exam.reports[0] is row]
            if any(len(exam.reports) > 1 for exam in exams):
                detail = (
                    "Several rows give this study different text. Give one row, with the whole final report."
                )
                paths = (file.path for exam in own for file in exam.files)
                self.rejections.add_whole(row.place, paths, "conflicting_reports", detail)
            elif own:
                yield row, own
            else:
                detail = "Another row has this study's findings and impression."
                self.rejections.add(row.place, "report", "duplicate_report", detail)


def _is_stray(file: File, tags: Tags | Failure) -> bool:
    """Such as a PDF, or a viewer's icon. An unknown format under a name like IM0001 is a damaged image."""
    if isinstance(tags, Tags):
        return not (tags.sop_class or tags.study_uid or tags.accession)
    return tags.reason == "unsupported_format" and bool(_NAMED_AS_NO_IMAGE.search(file.name.lower()))


def _is_other_part(body_part: str) -> bool:
    words = set(re.findall("[A-Z]+", body_part))
    return bool(words & _OTHER_PARTS) and not words & {"CHEST", "THORAX"}


def _same_patient(row: Row, exams: list[_Exam]) -> bool:
    numbers = {patient.lstrip("0") for exam in exams for patient in exam.patients}
    return not numbers or row.patient_id.lstrip("0") in numbers
