"""On made-up files in CheXpert Plus's layout."""

from exports import run_ingest, write_image, write_table


def test_rows_that_differ_by_a_date_are_one_study_and_valid_is_the_test_split(tmp_path):
    rows = [
        (
            "train/patient00001/study1/view2_lateral",
            "Lateral",
            "EFFUSION ON 1/2/2003.",
            "61.0",
            "Male",
            "train",
        ),
        (
            "train/patient00001/study1/view1_frontal",
            "Frontal",
            "EFFUSION ON 4/5/2006.",
            "61.0",
            "Male",
            "train",
        ),
        ("valid/patient64541/study1/view1_frontal", "Frontal", "NORMAL CHEST.", "", "Female", "valid"),
    ]
    for seed, row in enumerate(rows):
        write_image(tmp_path / f"export/PNG/{row[0]}.png", seed)
    header = ["path_to_image", "frontal_lateral", "section_impression", "age", "sex", "split"]
    table = [(f"{path}.jpg", *cells, "") for path, *cells in rows]
    write_table(tmp_path / "export/df_chexpert_plus_240401.csv", [*header, "section_findings"], table)

    result = run_ingest(tmp_path / "out", tmp_path / "export", validation_share=0, test_share=0.9)

    studies = result.studies.set_index("split")
    assert list(studies.loc["train", "views"]) == ["frontal", "lateral"]
    assert list(studies.loc["train", ["impression", "age", "sex"]]) == ["EFFUSION ON ___.", 61, "M"]
    assert list(studies.loc["test", ["impression", "sex"]]) == ["NORMAL CHEST.", "F"]
    assert result.summary.rejected == {}
