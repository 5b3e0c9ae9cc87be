import pandas as pd
import pytest
from exports import REPORT, add_exam, run_ingest, write_hospital, write_image, write_table
from pydicom.uid import BasicTextSRStorage, DigitalXRayImageStorageForProcessing, generate_uid

from cxreport.errors import CxreportError


def test_every_file_and_row_of_an_untidy_export_is_accounted_for(tmp_path):
    rows = [("000001", REPORT), ("000002", "Left effusion."), ("000050", REPORT), ("4", REPORT)]
    rows += [("000005", REPORT), ("000006", ""), ("000007", REPORT)]
    export = write_hospital(
        tmp_path / "export", 2, [(number, text.replace("\n", " ")) for number, text in rows]
    )
    add_exam(export, 1, seed=10, name="second")
    add_exam(export, 1, name="copy")
    add_exam(export, 1, seed=11, name="raw", SOPClassUID=DigitalXRayImageStorageForProcessing)
    add_exam(export, 1, name="sr", SOPClassUID=BasicTextSRStorage, Modality="SR")
    cut = add_exam(export, 1, seed=12, name="cut")
    cut.write_bytes(cut.read_bytes()[:-500])
    add_exam(export, 4, name="unmatched")
    add_exam(export, 5, name="knee", BodyPartExamined="LEFT KNEE")
    add_exam(export, 5, name="ct", Modality="CT")
    add_exam(export, 6, name="unreported")
    add_exam(export, 7, name="hers")
    add_exam(export, 7, seed=70, name="his", PatientID="P70")
    (export / "letter.pdf").write_bytes(b"%PDF-1.4")
    (export / "~$reports.xlsx").write_bytes(b"lock")
    write_image(export / "logo.png", 0)
    write_table(export / "index.csv", ["file", "bytes"], [("a", "1")])

    result = run_ingest(tmp_path / "out", export)

    assert (result.summary.studies, result.summary.images) == (1, 2)
    assert {line or name: reason for (name, line), reason in result.reasons.items()} == {
        "copy": "duplicate_image",
        "raw": "for_processing",
        "sr": "not_an_image",
        "cut": "truncated",
        "8": "duplicate_report",  # the first two reports take three lines each
        **dict.fromkeys(["5", "9", "IM1"], "conflicting_reports"),
        "10": "not_exported",
        "11": "accession_lost_leading_zeros",
        "unmatched": "no_report",
        **dict.fromkeys(["12", "knee", "ct"], "not_a_chest_radiograph"),
        **dict.fromkeys(["13", "unreported"], "empty_report"),
        **dict.fromkeys(["14", "hers", "his"], "two_patients"),
        **dict.fromkeys(["letter.pdf", "~$reports.xlsx", "logo.png"], "stray_file"),
        "index.csv": "unreadable_table",
    }


def test_a_workbook_of_sections_joins_on_the_study_uid(tmp_path):
    uid = generate_uid()
    add_exam(tmp_path / "export", 1, StudyInstanceUID=uid, AccessionNumber="")
    row = {"StudyInstanceUID": uid, "FINDINGS": "Clear lungs.", "Conclusion": "Normal.", "History": "Cough."}
    pd.DataFrame([row]).to_excel(tmp_path / "export/ris.xlsx", index=False)
    [study] = run_ingest(tmp_path / "out", tmp_path / "export").studies.itertuples()
    assert (study.findings, study.impression, study.indication) == ("Clear lungs.", "Normal.", "Cough.")


def test_unusual_columns_are_an_error_until_they_are_named(tmp_path):
    add_exam(tmp_path / "export", 1)
    write_table(tmp_path / "export/Smith.csv", ["Order Ref", "Report"], [("000001", REPORT)])
    with pytest.raises(CxreportError, match=r"The report table has no .* accession.*data\.columns"):
        run_ingest(tmp_path / "out", tmp_path / "export")
    result = run_ingest(tmp_path / "out", tmp_path / "export", columns={"accession": "Order Ref"})
    assert list(result.studies["findings"]) == ["The lungs are clear."]


@pytest.mark.parametrize(
    ("patients", "rejected"), [(["P1", "P2", "P9"], {"patient_mismatch": 2}), (["X1", "X2", "X3"], {})]
)
def test_a_row_for_another_patient_is_rejected_where_the_numbering_is_shared(tmp_path, patients, rejected):
    export = write_hospital(tmp_path / "export", 3)
    rows = [(f"{number:06d}", patient, REPORT) for number, patient in enumerate(patients, 1)]
    write_table(export / "reports.csv", ["Accession", "MRN", "Report"], rows)
    assert run_ingest(tmp_path / "out", export).summary.rejected == rejected


def test_a_name_known_only_from_the_row_or_the_tags_is_scrubbed(tmp_path):
    add_exam(tmp_path / "export", 1, ReferringPhysicianName="Miller^A")
    row = ("000001", "Baker", "The lungs are clear, as baker and miller hoped.")
    write_table(tmp_path / "export/reports.csv", ["Accession", "Surname", "Findings"], [row])
    [findings] = run_ingest(tmp_path / "out", tmp_path / "export").studies["findings"]
    assert findings == "The lungs are clear, as ___ and ___ hoped."


def test_two_hospitals_may_share_accession_numbers(tmp_path):
    other = write_hospital(tmp_path / "other", 0, [("000001", "IMPRESSION: Left effusion.")])
    add_exam(other, 2, AccessionNumber="000001")
    result = run_ingest(tmp_path / "out", write_hospital(tmp_path / "export", 1), other)
    assert sorted(result.studies["impression"]) == ["Left effusion.", "No acute disease."]


def test_a_table_may_cover_more_than_was_exported_but_damaged_files_still_stop_the_run(tmp_path):
    export = write_hospital(tmp_path / "export", 2, [(f"9{number}", REPORT) for number in range(9)])
    summary = run_ingest(tmp_path / "a", export, max_rejected_share=0.3).summary
    assert (summary.studies, summary.rejected) == (2, {"not_exported": 9})
    (export / "DICOM/ST2/IM1").write_bytes(bytes(2000))
    with pytest.raises(CxreportError, match=r"1 of 2 images were rejected \(1 unsupported_format\)"):
        run_ingest(tmp_path / "b", export, max_rejected_share=0.3)


def test_an_addendum_or_a_blank_in_a_row_of_its_own_does_not_cost_the_study(tmp_path):
    add_exam(tmp_path / "export", 1)
    texts = ["", "ADDENDUM: Told the ward.", REPORT, f"{REPORT}\nADDENDUM: Told the ward."]
    write_table(tmp_path / "export/reports.csv", ["Accession", "Report"], [("000001", t) for t in texts])
    result = run_ingest(tmp_path / "out", tmp_path / "export")
    assert list(result.studies["impression"]) == ["No acute disease."]
    assert result.summary.rejected == {"duplicate_report": 3}


@pytest.mark.parametrize(
    "cells",
    [
        ("Clear lungs.\nAddendum: Seen on the ward.", "Normal.\nAddendum: Seen on the ward."),
        ("TECHNIQUE: One view.\nFINDINGS: Clear lungs.", "IMPRESSION: Normal.\nSigned by: Al Poe\nWEST12"),
        ("Clear lungs.\n\nIMPRESSION: Normal.", ""),
    ],
)
def test_columns_of_sections_lose_their_headers_signatures_and_addenda(tmp_path, cells):
    add_exam(tmp_path / "export", 1)
    write_table(tmp_path / "export/a.csv", ["Accession", "Findings", "Impression"], [("000001", *cells)])
    [study] = run_ingest(tmp_path / "out", tmp_path / "export").studies.itertuples()
    assert (study.findings, study.impression) == ("Clear lungs.", "Normal.")


def test_a_table_with_no_known_column_is_told_how_to_name_them(tmp_path):
    write_table(tmp_path / "export/reports.csv", ["Order Ref", "Body"], [("000001", REPORT)])
    with pytest.raises(CxreportError, match=r"^The report table has none of the usual .{,99}data\.columns"):
        run_ingest(tmp_path / "out", tmp_path / "export")


def test_a_gzipped_table_is_read(tmp_path):
    add_exam(tmp_path / "export", 1)
    pd.DataFrame([{"Accession": "000001", "Report": REPORT}]).to_csv(tmp_path / "export/reports.csv.gz")
    assert run_ingest(tmp_path / "out", tmp_path / "export").summary.studies == 1


def test_a_table_with_no_rows_is_said_to_have_none(tmp_path):
    with pytest.raises(CxreportError, match="has a header but no rows"):
        run_ingest(tmp_path / "out", write_hospital(tmp_path / "export", 0))


def test_every_column_of_names_reaches_the_scrubber(tmp_path):
    add_exam(tmp_path / "export", 1)
    row = ("000001", "Okafor", "Lindqvist", "Clear lungs, as okafor and lindqvist thought.")
    write_table(tmp_path / "export/reports.csv", ["Accession", "Reported By", "Signed By", "Findings"], [row])
    [findings] = run_ingest(tmp_path / "out", tmp_path / "export").studies["findings"]
    assert findings == "Clear lungs, as ___ and ___ thought."


def test_one_patients_number_with_and_without_leading_zeros_is_not_two_patients(tmp_path):
    export = write_hospital(tmp_path / "export", 1)
    add_exam(export, 1, PatientID="0042")
    add_exam(export, 1, seed=10, name="IM2", PatientID="42")
    summary = run_ingest(tmp_path / "out", export).summary
    assert (summary.images, summary.rejected) == (2, {})
