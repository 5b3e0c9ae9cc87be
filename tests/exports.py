"""Small made-up exports, and a way to ingest one in this process."""

import csv
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from PIL import Image
from pydicom import Dataset
from pydicom.dataset import FileMetaDataset
from pydicom.uid import DigitalXRayImageStorageForPresentation, ExplicitVRLittleEndian, generate_uid

from cxreport.data.ingest import ingest
from cxreport.data.settings import DataSettings
from cxreport.data.summary import Summary
from cxreport.imaging.settings import PixelRecipe
from cxreport.settings import Limits

REPORT = "FINDINGS: The lungs are clear.\n\nIMPRESSION: No acute disease."


def pixels(seed):
    return np.random.default_rng(seed).integers(0, 256, (40, 40), np.uint8)


def write_image(path, seed):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels(seed)).save(path)


def write_dicom(path, seed, **tags):
    image = Dataset()
    image.file_meta = FileMetaDataset()
    image.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
    image.SOPClassUID, image.Modality = DigitalXRayImageStorageForPresentation, "DX"
    image.set_pixel_data(pixels(seed), "MONOCHROME2", 8)
    image.update(tags)
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save_as(path, enforce_file_format=True)


def write_table(path, header, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as table:
        csv.writer(table).writerows([header, *rows])


def add_exam(folder, number, /, seed=None, name="IM1", **tags):
    """One image of the study `number`, whose accession number is 0000NN and whose patient is PNN."""
    ids = {
        "AccessionNumber": f"{number:06d}",
        "PatientID": f"P{number}",
        "StudyInstanceUID": generate_uid(entropy_srcs=[str(number)]),
    }
    path = folder / "DICOM" / f"ST{number}" / name
    write_dicom(path, number if seed is None else seed, **ids | tags)
    return path


def write_hospital(folder, count, more_rows=()):
    for number in range(1, count + 1):
        add_exam(folder, number)
    rows = [(f"{number:06d}", REPORT) for number in range(1, count + 1)]
    write_table(folder / "reports.csv", ["Accession Number", "Report Text"], [*rows, *more_rows])
    return folder


class Ingested(NamedTuple):
    summary: Summary
    studies: pd.DataFrame
    rejected: pd.DataFrame

    @property
    def reasons(self):
        """{(file name, line): reason}"""
        return {(Path(row.path).name, row.line): row.reason for row in self.rejected.itertuples()}


def run_ingest(out, *folders, split_file=None, limits=None, size=32, **settings):
    summary = ingest(
        folders,
        DataSettings.model_validate({"workers": {"processes": 1}, "max_rejected_share": 1} | settings),
        PixelRecipe(size=size),
        limits or Limits(),
        split_file=split_file,
        private=out / ".cxreport",
        out=out,
        rejected=out / "rejected.csv",
    )
    rejected = pd.read_csv(out / "rejected.csv", dtype=str, keep_default_na=False)
    return Ingested(summary, pd.read_parquet(out / "studies.parquet"), rejected)
