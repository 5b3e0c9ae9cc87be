import json
from collections import Counter

import pytest
from exports import REPORT, add_exam, run_ingest, write_hospital, write_table
from hypothesis import given
from hypothesis import strategies as st

from cxreport.data.settings import DataSettings
from cxreport.data.splits import draw
from cxreport.errors import CxreportError


def annotation(path, **ids):
    path.write_text(json.dumps({s: [{"id": i} for i in ids.get(s, [])] for s in ("train", "val", "test")}))
    return path


def test_patients_fall_into_the_stated_shares_and_ten_even_folds():
    draws = [draw(f"P{number}", DataSettings()) for number in range(10_000)]
    shares = {"train": 7000, "validation": 1500, "test": 1500}
    assert Counter(one.split for one in draws) == pytest.approx(shares, abs=150)
    assert Counter(one.fold for one in draws) == pytest.approx(dict.fromkeys(range(10), 1000), abs=100)


@given(st.text(), st.floats(0, 0.8))
def test_another_validation_share_leaves_the_test_split_alone(patient, share):
    before, after = draw(patient, DataSettings()), draw(patient, DataSettings(validation_share=share))
    assert (before.split == "test") == (after.split == "test")


def test_new_studies_and_another_key_move_no_patient(tmp_path):
    before = run_ingest(tmp_path / "a", write_hospital(tmp_path / "export", 10)).studies
    write_hospital(tmp_path / "export", 14, [("000099", REPORT)])
    add_exam(tmp_path / "export", 99, PatientID="P1")
    after = run_ingest(tmp_path / "b", tmp_path / "export").studies

    def places(studies):
        return {(study.images[0], study.split, study.fold) for study in studies.itertuples()}

    assert places(before) < places(after)
    assert before["split"].nunique() > 1
    assert after.groupby("patient")[["split", "fold"]].nunique().to_numpy().max() == 1
    assert (len(after), after["patient"].nunique()) == (15, 14)


def test_a_split_file_gives_splits_and_ids_and_accounts_for_the_rest(tmp_path):
    splits = annotation(tmp_path / "split.json", train=["000001"], val=["000002"], test=["000003", "000077"])
    result = run_ingest(tmp_path / "out", write_hospital(tmp_path / "export", 4), split_file=splits)
    expected = {"000001": "train", "000002": "validation", "000003": "test"}
    assert dict(zip(result.studies["public_id"], result.studies["split"], strict=True)) == expected
    assert result.summary.rejected == {"not_in_export": 1, "not_in_split_file": 2}


@pytest.mark.parametrize(
    ("twin", "reason"),
    [
        ({"seed": 1}, "picture_in_two_splits"),
        ({"PatientID": "P1"}, "patient_in_two_splits"),
        ({"PatientID": "00P1"}, "patient_in_two_splits"),
    ],
)
def test_what_is_in_two_splits_leaves_the_held_out_one(tmp_path, twin, reason):
    export = write_hospital(tmp_path / "export", 3)
    add_exam(export, 2, **twin)
    splits = annotation(tmp_path / "split.json", train=["000001"], test=["000002", "000003"])
    result = run_ingest(tmp_path / "out", export, split_file=splits)
    assert sorted(result.studies["public_id"]) == ["000001", "000003"]
    assert result.summary.rejected == {reason: 2}
    assert result.summary.images == 2


@pytest.mark.parametrize("text", ["[]", "{", '{"train": [{"report": ""}], "val": [], "test": []}'])
def test_a_malformed_split_file_is_named(tmp_path, text):
    (tmp_path / "split.json").write_text(text)
    with pytest.raises(CxreportError, match=r"split\.json is not an R2Gen annotation file"):
        run_ingest(tmp_path / "out", tmp_path, split_file=tmp_path / "split.json")


def test_a_split_file_may_not_have_a_study_twice(tmp_path):
    splits = annotation(tmp_path / "split.json", train=["CXR1_IM-1"], test=["CXR1_IM-2"])
    with pytest.raises(CxreportError, match="Entry 1 of the test split"):
        run_ingest(tmp_path / "out", tmp_path, split_file=splits)


def test_a_record_number_draws_the_same_with_or_without_leading_zeros():
    assert all(draw(f"{n:08d}", DataSettings()) == draw(str(n), DataSettings()) for n in range(1, 20))


def test_a_patient_whom_only_the_table_shows_to_be_in_two_splits_is_caught(tmp_path):
    export = write_hospital(tmp_path / "export", 3)
    rows = [("000001", "X1", REPORT), ("000002", "X1", REPORT), ("000003", "X3", REPORT)]
    write_table(export / "reports.csv", ["Accession", "MRN", "Report"], rows)
    splits = annotation(tmp_path / "split.json", train=["000001"], test=["000002", "000003"])
    result = run_ingest(tmp_path / "out", export, split_file=splits)
    assert sorted(result.studies["public_id"]) == ["000001", "000003"]
    assert result.summary.rejected == {"patient_in_two_splits": 2}


def test_a_split_file_may_lie_inside_a_hospitals_export(tmp_path):
    export = write_hospital(tmp_path / "export", 1)
    (export / "DICOM/ST1/IM1").rename(export / "DICOM/ST1/IM1.dcm")
    splits = annotation(export / "annotation.json", train=["000001"])
    assert run_ingest(tmp_path / "out", export, split_file=splits).summary.sources == {"hospital": 1}
