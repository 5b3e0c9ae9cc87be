"""Kaggle's, Open-i's and R2Gen's layouts of one collection."""

import json
import tarfile

import pandas as pd
import pytest
from exports import run_ingest, write_image, write_table

from cxreport.errors import CxreportError

XML = """<eCitation><uId id="CXR{uid}"/><Abstract><AbstractText Label="INDICATION">Cough.</AbstractText>
<AbstractText Label="FINDINGS">Lungs &amp; pleura are clear.</AbstractText><AbstractText Label="IMPRESSION"/>
</Abstract><parentImage id="CXR{uid}_IM-0001-1001"/></eCitation>"""


@pytest.fixture
def kaggle(tmp_path):
    folder = tmp_path / "kaggle"
    reports = [(uid, "Cough.", "Lungs & pleura are clear.", "") for uid in ("1", "2", "x")]
    write_table(folder / "indiana_reports.csv", ["uid", "indication", "findings", "impression"], reports)
    views = [("1", "1_IM-0001-2001.dcm.png", "Lateral"), ("1", "1_IM-0001-1001.dcm.png", "Frontal")]
    views += [("2", "2_IM-0001-1001.dcm.png", "Frontal")]
    write_table(folder / "indiana_projections.csv", ["uid", "filename", "projection"], views)
    for seed, name in enumerate(
        ["1_IM-0001-1001.dcm.png", "1_IM-0001-2001.dcm.jpg", "9_IM-0001-1001.dcm.png"]
    ):
        write_image(folder / "images/images_normalized" / name, seed)
    return folder


@pytest.fixture
def open_i(tmp_path):
    folder = tmp_path / "open-i"
    (folder / "ecgen-radiology").mkdir(parents=True)
    for uid in (1, 3):
        (folder / f"ecgen-radiology/{uid}.xml").write_text(XML.format(uid=uid))
        write_image(folder / f"png/CXR{uid}_IM-0001-1001.png", uid - 1)
    (folder / "ecgen-radiology/4.xml").write_text("<eCitation>")
    return folder


def test_kaggles_tables_give_text_and_views_and_a_split_by_study(tmp_path, kaggle):
    result = run_ingest(tmp_path / "out", kaggle)
    [study] = result.studies.itertuples()
    assert (study.findings, list(study.views)) == ("Lungs & pleura are clear.", ["frontal", "lateral"])
    assert (result.summary.split_by, result.summary.pixels.rendering) == ("study", "percentile")
    assert result.reasons == {
        ("9_IM-0001-1001.dcm.png", ""): "no_report",
        ("indiana_projections.csv", "4"): "missing_image",
        ("indiana_reports.csv", "3"): "no_images",
        ("indiana_reports.csv", "4"): "bad_row",
    }


def test_open_i_reads_the_same_packed_and_unpacked(tmp_path, open_i):
    (tmp_path / "packed").mkdir()
    for name, part in (("reports", "ecgen-radiology"), ("png", "png")):
        with tarfile.open(tmp_path / f"packed/NLMCXR_{name}.tgz", "w:gz") as archive:
            archive.add(open_i / part, part)
    unpacked = run_ingest(tmp_path / "a", open_i)
    assert list(unpacked.studies["findings"]) == ["Lungs & pleura are clear."] * 2
    assert unpacked.reasons == {("4.xml", ""): "corrupt"}
    assert run_ingest(tmp_path / "b", tmp_path / "packed").summary == unpacked.summary

    cut = tmp_path / "packed/NLMCXR_png.tgz"
    cut.write_bytes(cut.read_bytes()[:-900])
    with pytest.raises(CxreportError, match=r"NLMCXR_png\.tgz is damaged"):
        run_ingest(tmp_path / "b", tmp_path / "packed")


@pytest.mark.parametrize(("name", "link"), [("../1.xml", ""), ("1.xml", "../elsewhere.xml")])
def test_an_archive_that_leads_out_of_its_folder_is_refused_for_that(tmp_path, name, link):
    member = tarfile.TarInfo(name)
    member.type, member.linkname = tarfile.SYMTYPE if link else tarfile.REGTYPE, link
    (tmp_path / "packed").mkdir()
    with tarfile.open(tmp_path / "packed/NLMCXR_reports.tgz", "w:gz") as archive:
        archive.addfile(member)
    with pytest.raises(CxreportError, match="leads out of its folder"):
        run_ingest(tmp_path / "out", tmp_path / "packed")
    assert not list(tmp_path.rglob("1.xml"))


def test_a_study_in_two_sources_is_taken_once(tmp_path, kaggle, open_i):
    summary = run_ingest(tmp_path / "out", kaggle, open_i).summary
    assert summary.sources == {"kaggle-iu": 1, "open-i": 1}
    assert summary.rejected["duplicate_study"] == 2


def test_r2gens_annotation_gives_splits_and_ids_as_a_source_and_as_a_split_file(tmp_path, kaggle):
    entry = {"id": "CXR1_IM-0001", "report": "Clear lungs.", "image_path": ["CXR1_IM-0001/0.png"]}
    for number in (0, 1):
        write_image(tmp_path / f"r2gen/images/CXR1_IM-0001/{number}.png", number)
    annotation = tmp_path / "r2gen/annotation.json"
    annotation.write_text(json.dumps({"train": [], "val": [entry], "test": []}))
    own = run_ingest(tmp_path / "a", tmp_path / "r2gen")
    assert (own.studies["findings"][0], own.reasons) == ("Clear lungs.", {("1.png", ""): "not_in_split_file"})
    for studies in (own.studies, run_ingest(tmp_path / "b", kaggle, split_file=annotation).studies):
        assert studies[["public_id", "split"]].to_numpy().tolist() == [["CXR1_IM-0001", "validation"]]


@pytest.mark.integration
def test_the_real_collection_reads_alike_in_each_layout(tmp_path, real_data):
    """Open-i has no views, so those taken from the picture are checked against Kaggle's too."""
    extras, open_i = real_data / "iu-xray-extras", tmp_path / "open-i"
    open_i.mkdir()
    (open_i / "NLMCXR_reports.tgz").symlink_to(extras / "NLMCXR_reports.tgz")
    (open_i / "images").symlink_to(real_data / "iu-xray/images")
    out, workers = tmp_path / "out", {"processes": None}

    xml = run_ingest(out, open_i, size=256, workers=workers).studies
    guessed = pd.read_parquet(out / "images.parquet").set_index("image")
    csv = run_ingest(out, real_data / "iu-xray", size=256, workers=workers).studies
    labelled = pd.read_parquet(out / "images.parquet").set_index("image")

    xml, csv = xml.set_index("study"), csv.set_index("study").loc[xml["study"]]
    assert len(guessed) == len(labelled) == 7150
    assert xml[["split", "findings", "impression"]].equals(csv[["split", "findings", "impression"]])
    assert xml["images"].map(set).equals(csv["images"].map(set))
    assert (
        list(csv["indication"][csv["indication"] != xml["indication"]]) == [""] * 3
    )  # lost in Kaggle's copy
    assert set(guessed["view_from"]) == {"picture"}
    assert (guessed["view"] == labelled["view"][guessed.index]).mean() >= 0.98
    benchmark = run_ingest(out, real_data / "iu-xray", size=256, split_file=extras / "r2gen-annotation.json")
    assert benchmark.summary.splits == {"train": 2069, "validation": 296, "test": 590}
