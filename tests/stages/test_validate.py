import json
import re

import pandas as pd
import pytest

from cxreport.errors import CxreportError
from cxreport.params import Params, overlay
from cxreport.stages import validate
from cxreport.workspace import Workspace

CANARY = "<b>Zebulon Quixote</b>"


def sound_tables():
    ids = [f"s{number}" for number in range(12)]
    studies = pd.DataFrame(
        {
            "study": ids,
            "patient": [f"p{number // 2}" for number in range(12)],
            "split": ["train"] * 8 + ["validation"] * 2 + ["test"] * 2,
            "findings": [f"The nodule measures {number} mm." for number in range(12)],
            "impression": "",
            "views": [["frontal"]] * 12,
        }
    )
    images = pd.DataFrame({"study": ids, "image": [f"i{study}" for study in ids], "view": "frontal"})
    return studies, images.assign(rows=2000, columns=1800, mean=120.0, std=55.0)


def run(folder, studies, images, changes=None):
    workspace = Workspace(folder)
    workspace.output("ingest").mkdir(parents=True)
    studies.to_parquet(workspace.output("ingest") / "studies.parquet")
    images.to_parquet(workspace.output("ingest") / "images.parquet")
    validate.run(workspace, overlay(Params(), changes or {}))


def failures(folder, studies, images):
    with pytest.raises(CxreportError, match=r"reports/validation\.html") as error:
        run(folder, studies, images)
    page = (folder / "reports" / "validation.html").read_text()
    assert not (folder / "work" / "validate").exists()
    assert "Zebulon" not in page + str(error.value)
    assert "could not be checked" not in page
    return dict(re.findall(r"Expected: (.*?)\.</strong> But (.*?)\.<br>", page))


def test_sound_data_passes_whatever_the_test_reports_say(tmp_path):
    studies, images = sound_tables()
    run(tmp_path / "a", studies, images)
    studies.loc[studies["split"] == "test", "findings"] = ""
    run(tmp_path / "b", studies, images)
    first, second = ((tmp_path / name / "work/validate/results.json").read_text() for name in "ab")
    assert first == second
    assert all(result["passed"] for result in json.loads(first))
    assert not re.search("https?:|<script|<link", (tmp_path / "a/reports/validation.html").read_text())


def test_empty_tables_fail(tmp_path):
    studies, images = sound_tables()
    assert {"There are studies", "There are images"} <= failures(tmp_path, studies[:0], images[:0]).keys()


def test_columns_of_nulls_fail(tmp_path):
    studies, images = sound_tables()
    found = failures(
        tmp_path, studies.assign(patient=None, findings=None), images.assign(view=None, std=None)
    )
    assert found == {
        "Every study has a patient": "12 of 12 studies fall short",
        "Every image has a view": "12 of 12 images fall short",
        "Every image has a contrast": "12 of 12 images fall short",
        "At least 50% of studies have findings or an impression": (
            "10 of 10 train and validation studies fall short"
        ),
        "There are at least 2 different reports": "the count is 0",
    }


def test_a_patient_or_picture_on_both_sides_fails_and_is_not_named(tmp_path):
    studies, images = sound_tables()
    studies.loc[[0, 11], "patient"] = CANARY
    images.loc[[1, 9], "image"] = CANARY
    assert failures(tmp_path, studies, images) == {
        "No patient is in two splits": "the count is 1",
        "No picture is in two splits": "the count is 1",
    }


def test_each_fault_fails_its_own_check(tmp_path):
    studies, images = sound_tables()
    studies.loc[10:, "split"] = CANARY
    studies.loc[1, "study"] = "s0"
    studies = studies.assign(findings="FINAL", views=[["lateral"]] * 12)
    assert list(failures(tmp_path, studies, images.assign(view=CANARY, rows=32, mean=3.0, std=1.0))) == [
        "No study is listed twice",
        "Every split is train, validation or test",
        "At least 50% of studies have a frontal view",
        "The test split has at least 2 studies",
        "Every view is frontal or lateral",
        "At least 95% of images measure 64 pixels or more each way",
        "At least 95% of images are neither nearly black nor nearly white",
        "At least 95% of images have contrast",
        "At least 50% of reports have two words or more",
        "There are at least 2 different reports",
    ]


def test_no_test_split_is_needed_where_none_was_asked_for(tmp_path):
    studies, images = sound_tables()
    run(tmp_path, studies[:10], images[:10], {"data": {"test_share": 0}})
    assert "checks passed" in (tmp_path / "reports/validation.html").read_text()
