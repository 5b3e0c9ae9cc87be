"""On made-up files in MIMIC-CXR's layout."""

import json
import shutil

import pandas as pd
import pytest
from exports import run_ingest, write_dicom, write_image

from cxreport.errors import CxreportError

REPORT = """                                 FINAL REPORT
 INDICATION:  Cough.

 FINDINGS:

 The lungs are
 clear.

 IMPRESSION:

 No acute process.
"""
IMAGES = pd.DataFrame(
    [
        ("aa-1", 10000001, 50000001, "train", "LATERAL"),
        ("aa-2", 10000001, 50000001, "train", "PA"),
        ("bb-1", 10000002, 50000002, "validate", "AP"),
        ("cc-1", 10000003, 50000003, "test", "AP"),
    ],
    columns=["dicom_id", "subject_id", "study_id", "split", "ViewPosition"],
)
PATHS = [f"p10/p{row.subject_id}/s{row.study_id}/{row.dicom_id}" for row in IMAGES.itertuples()]


@pytest.fixture
def releases(tmp_path):
    """The DICOM release, which has the reports, and the JPG release, which has the tables."""
    dicom, jpeg = tmp_path / "files/mimic-cxr", tmp_path / "files/mimic-cxr-jpg"
    for seed, path in enumerate(PATHS):
        write_dicom(dicom / f"files/{path}.dcm", seed)
        write_image(jpeg / f"files/{path}.jpg", seed)
        (dicom / "files" / path).parent.with_suffix(".txt").write_text(REPORT)
    IMAGES.drop(columns="ViewPosition").to_csv(jpeg / "mimic-cxr-2.0.0-split.csv.gz", index=False)
    IMAGES.drop(columns="split").to_csv(jpeg / "mimic-cxr-2.0.0-metadata.csv.gz", index=False)
    return dicom, jpeg


def test_the_dicom_release_is_split_by_patient(tmp_path, releases):
    result = run_ingest(tmp_path / "out", releases[0])
    assert (result.summary.images, result.summary.split_by) == (4, "patient")
    assert result.summary.pixels.rendering == "presentation"
    texts = result.studies[["indication", "findings", "impression"]].to_numpy().tolist()
    assert texts == [["Cough.", "The lungs are clear.", "No acute process."]] * 3


def test_both_releases_give_the_official_splits_from_the_jpegs(tmp_path, releases):
    result = run_ingest(tmp_path / "a", *releases)
    views = {study.split: list(study.views) for study in result.studies.itertuples()}
    assert views == {"train": ["frontal", "lateral"], "validation": ["frontal"], "test": ["frontal"]}
    assert (result.summary.pixels.rendering, result.summary.rejected) == ("equalised", {"duplicate_image": 4})
    assert run_ingest(tmp_path / "b", tmp_path / "files").summary == result.summary


def test_the_jpg_release_needs_the_reports_and_takes_them_zipped(tmp_path, releases):
    dicom, jpeg = releases
    with pytest.raises(CxreportError, match="JPG release has none"):
        run_ingest(tmp_path / "out", jpeg)
    for image in [*dicom.rglob("*.dcm"), jpeg / f"files/{PATHS[0]}.jpg"]:
        image.unlink()
    shutil.make_archive(jpeg / "mimic-cxr-reports", "zip", dicom)
    summary = run_ingest(tmp_path / "out", jpeg).summary
    assert (summary.studies, summary.rejected) == (3, {"missing_image": 1})


def test_r2gens_rows_for_each_image_become_one_study(tmp_path, releases):
    shutil.move(releases[1] / "files", tmp_path / "r2gen/images")
    entries = [{"id": p[-4:], "report": "Clear lungs.", "image_path": [f"{p}.jpg"]} for p in PATHS]
    annotation = {"train": entries[:2], "val": entries[2:3], "test": entries[3:]}
    (tmp_path / "r2gen/annotation.json").write_text(json.dumps(annotation))
    result = run_ingest(tmp_path / "out", tmp_path / "r2gen")
    assert {s.public_id: len(s.images) for s in result.studies.itertuples()} == {
        "aa-1": 2,
        "bb-1": 1,
        "cc-1": 1,
    }
    assert (result.summary.split_by, result.summary.pixels.rendering) == ("patient", "equalised")
