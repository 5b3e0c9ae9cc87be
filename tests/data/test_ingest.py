import os

import pandas as pd
import pytest
from canary import CANARIES, canaries_in, leaks, write_canary_export
from exports import REPORT, add_exam, run_ingest, write_hospital

from cxreport.data.site_key import SiteKey
from cxreport.errors import CxreportError
from cxreport.settings import Limits


def test_order_splits_and_hash_do_not_depend_on_the_site_key(tmp_path):
    export = write_hospital(tmp_path / "export", 6)
    one, two = run_ingest(tmp_path / "a", export), run_ingest(tmp_path / "b", export)
    keyed = ["study", "patient", "public_id", "accession"]
    assert not (one.studies[keyed] == two.studies[keyed]).any(axis=None)
    pd.testing.assert_frame_equal(one.studies.drop(columns=keyed), two.studies.drop(columns=keyed))
    assert one.summary == two.summary


def test_serving_can_make_the_same_pseudonyms(tmp_path):
    [study] = run_ingest(tmp_path / "out", write_hospital(tmp_path / "export", 1)).studies.itertuples()
    key = SiteKey.open(tmp_path / "out/.cxreport/site.key")
    assert study.patient == key.pseudonym("patient", "P1")
    assert study.accession == key.pseudonym("accession", "000001")


def test_a_planted_identity_is_only_in_the_private_list_of_rejections(tmp_path, capfd):
    result = run_ingest(tmp_path / "out", write_canary_export(tmp_path / "export", studies=3))
    assert result.summary.studies == 3
    assert {canary for found in leaks(tmp_path / "export").values() for canary in found} == set(CANARIES)
    assert leaks(tmp_path / "out") == {}
    assert canaries_in("".join(capfd.readouterr()).encode()) == []
    assert canaries_in((tmp_path / "out/rejected.csv").read_bytes())
    assert (tmp_path / "out/rejected.csv").stat().st_mode & 0o777 == 0o600


def test_a_great_age_is_capped_and_a_device_that_names_the_patient_is_dropped(tmp_path):
    export = write_hospital(tmp_path / "export", 2)
    add_exam(export, 1, PatientAge="097Y", Manufacturer="Acme", ManufacturerModelName="XR 70001")
    add_exam(export, 2, PatientAge="018M", PatientName="Hope^Ann", Manufacturer="for hope")
    studies = run_ingest(tmp_path / "out", export).studies.fillna({"device": ""})
    assert set(zip(studies["age"], studies["device"], strict=True)) == {(90, "Acme XR 70001"), (1, "")}


def test_too_many_faults_stop_the_run_but_strays_do_not(tmp_path):
    export = write_hospital(tmp_path / "export", 4)
    for number in range(9):
        (export / f"letter{number}.pdf").write_bytes(b"%PDF-1.4")
    (export / "DICOM/ST1/IM1").write_bytes(b"")
    assert run_ingest(tmp_path / "a", export, max_rejected_share=0.3).summary.studies == 3
    (export / "DICOM/ST2/IM1").write_bytes(b"")
    with pytest.raises(CxreportError, match=r"2 of 4 images were rejected \(2 empty_file\)"):
        run_ingest(tmp_path / "b", export, max_rejected_share=0.3)
    assert (tmp_path / "b/rejected.csv").exists()
    assert not (tmp_path / "b/studies.parquet").exists()


def test_an_export_with_nothing_usable_is_an_error(tmp_path):
    with pytest.raises(CxreportError, match=r"No study could be read \(1 not_exported\)"):
        run_ingest(tmp_path / "out", write_hospital(tmp_path / "export", 0, [("7", REPORT)]))


def test_a_study_past_a_limit_is_rejected_alone(tmp_path):
    export = write_hospital(tmp_path / "export", 2, [("000003", "The lungs are clear. " * 9)])
    add_exam(export, 2, seed=20, name="IM2")
    add_exam(export, 3)
    result = run_ingest(tmp_path / "out", export, limits=Limits(images_per_study=1, report_characters=100))
    assert (result.summary.studies, result.summary.rejected) == (
        1,
        {"report_too_long": 2, "too_many_images": 3},
    )


def test_a_file_name_that_is_not_text_is_still_listed(tmp_path):
    export = write_hospital(tmp_path / "export", 1)
    (export / os.fsdecode(b"caf\xe9.pdf")).write_bytes(b"%PDF")
    assert run_ingest(tmp_path / "out", export).reasons == {("caf\\udce9.pdf", ""): "stray_file"}


def test_an_unknown_layout_is_named(tmp_path):
    add_exam(tmp_path / "export", 1)
    with pytest.raises(CxreportError, match=r"unzipped folder .* need a CSV or xlsx table"):
        run_ingest(tmp_path / "out", tmp_path / "export")
