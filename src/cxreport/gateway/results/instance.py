"""What every DICOM object that we make has in common: its patient, its study and its maker."""

import io
import re
import unicodedata
from collections.abc import Sequence
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple, Self

from pydicom import Dataset, FileMetaDataset, dcmwrite
from pydicom.datadict import dictionary_VR
from pydicom.uid import (
    UID,
    BasicTextSRStorage,
    ExplicitVRLittleEndian,
    SecondaryCaptureImageStorage,
    generate_uid,
)

from cxreport.imaging.dicom_file import text, values
from cxreport.imaging.header import tags_of
from cxreport.imaging.read import read_header
from cxreport.settings import Limits

MANUFACTURER = "cxreport"
VERSION = version("cxreport")

_KINDS = {BasicTextSRStorage: ("SR", 9001), SecondaryCaptureImageStorage: ("OT", 9002)}
_ALREADY_ADMITTED = Limits(request_megabytes=1e9)
_TIME = re.compile(r"([01]\d|2[0-3])([0-5]\d([0-5]\d(\.\d{1,6})?)?)?", re.ASCII)
_REQUIRED_TEXT = ("PatientName", "PatientID", "AccessionNumber", "StudyID", "ReferringPhysicianName")
_OPTIONAL_TEXT = ("IssuerOfPatientID", "StudyDescription")


class Reference(NamedTuple):
    """One object in the same study."""

    series: str
    sop_class: str
    sop_instance: str

    @classmethod
    def to(cls, dataset: Dataset) -> Self:
        return cls(*(text(dataset, name) for name in ("SeriesInstanceUID", "SOPClassUID", "SOPInstanceUID")))

    def item(self) -> Dataset:
        return dataset_of(ReferencedSOPClassUID=self.sop_class, ReferencedSOPInstanceUID=self.sop_instance)


def header_of(image: Path) -> Dataset:
    return read_header(image, _ALREADY_ADMITTED)


def references(images: Sequence[Path]) -> list[Reference]:
    """To those that have the UIDs for it, which PNG and JPEG lack."""
    return [one for image in images if all(one := Reference.to(header_of(image)))]


def source_of(images: Sequence[Path]) -> Dataset:
    """The header that identity is taken from: the first to name a patient, or else a study."""

    def names(image: Path) -> list[bool]:
        header = header_of(image)
        return [bool(text(header, keyword)) for keyword in ("PatientID", "StudyInstanceUID")]

    return header_of(max(images, key=names))  # read anew, since looking at a value decodes it


def new_instance(images: Sequence[Path], sop_class: UID, title: str, number: int) -> Dataset:
    """The first object of a new series, in the images' study. `number` counts the study's results."""
    modality, first_series = _KINDS[sop_class]
    now = datetime.now()
    instance = _identity(source_of(images))
    instance.update(
        dataset_of(
            SOPClassUID=sop_class,
            SOPInstanceUID=new_uid(),
            SeriesInstanceUID=new_uid(),
            Modality=modality,
            SeriesNumber=first_series + 2 * (number - 1),
            SeriesDescription=title if number == 1 else f"{title} ({number}, supersedes {number - 1})",
            InstanceNumber=1,
            SeriesDate=f"{now:%Y%m%d}",
            SeriesTime=f"{now:%H%M%S}",
            ContentDate=f"{now:%Y%m%d}",
            ContentTime=f"{now:%H%M%S}",
            Manufacturer=MANUFACTURER,
            ManufacturerModelName=MANUFACTURER,
            SoftwareVersions=VERSION,
            ContentQualification="RESEARCH",
        )
    )
    return instance


def is_ours(header: Dataset) -> bool:
    return text(header, "Manufacturer") == MANUFACTURER


def as_file(instance: Dataset, syntax: UID = ExplicitVRLittleEndian) -> bytes:
    instance.file_meta = FileMetaDataset()
    instance.file_meta.TransferSyntaxUID = syntax
    dcmwrite(file := io.BytesIO(), instance, enforce_file_format=True)
    return file.getvalue()


def dataset_of(**attributes: object) -> Dataset:
    dataset = Dataset()
    for keyword, value in attributes.items():
        setattr(dataset, keyword, value)
    return dataset


def new_uid() -> UID:
    return generate_uid(prefix=None)


def plain(words: str) -> str:
    """In ASCII, which every character set holds, so the patient's own set can stay."""
    decomposed = unicodedata.normalize("NFKD", words)
    return "".join(c for c in decomposed if not unicodedata.combining(c)).encode("ascii", "replace").decode()


def _identity(source: Dataset) -> Dataset:
    """Text is copied as bytes, so a PACS reads it as it read the image's, even in a wrong character set."""
    identity, is_ascii = Dataset(), True
    for keyword in _REQUIRED_TEXT + _OPTIONAL_TEXT:
        value = getattr(source.get_item(keyword, keep_deferred=True), "value", None)
        value = value.rstrip(b" \0") if isinstance(value, bytes) else b""
        is_ascii &= value.isascii() and b"\x1b" not in value
        if value or keyword in _REQUIRED_TEXT:
            identity.add_new(keyword, dictionary_VR(keyword), value)
    if not is_ascii and values(source, "SpecificCharacterSet"):
        identity.SpecificCharacterSet = source.SpecificCharacterSet
    tags = tags_of(source)
    time = _TIME.fullmatch(text(source, "StudyTime").replace(":", ""))
    identity.StudyInstanceUID = tags.study_uid or new_uid()
    identity.StudyDate, identity.StudyTime = tags.study_date, time[0] if time else ""
    identity.PatientBirthDate = tags.birth_date
    identity.PatientSex = tags.sex or ("O" if text(source, "PatientSex") == "O" else "")
    return identity
