import shutil

import pytest
from exports import add_exam, write_hospital

from cxreport import params
from cxreport.errors import CxreportError
from cxreport.stages import ingest, listing
from cxreport.workspace import Workspace


@pytest.fixture
def workspace(tmp_path):
    (tmp_path / "workspace").mkdir()
    return Workspace(tmp_path / "workspace")


def scan(workspace, **changes):
    settings = params.overlay(params.Params(), changes)
    listing.run(workspace, settings)
    return (workspace.output("scan") / "listing.json").read_text()


def test_the_listing_changes_with_the_export_and_the_split_file_and_names_no_file(tmp_path, workspace):
    export, splits = write_hospital(tmp_path / "export", 2), tmp_path / "split.json"
    data = {"path": "../export", "split_file": str(splits)}
    splits.write_text("1")
    seen = [scan(workspace, data=data)]
    assert scan(workspace, data=data) == seen[0]
    for change in (lambda: add_exam(export, 3), lambda: splits.write_text("2")):
        change()
        seen.append(scan(workspace, data=data))
    assert len(set(seen)) == 3
    assert "reports" not in seen[0]


def test_an_export_that_shrank_stops_the_scan_until_it_is_accepted(tmp_path, workspace):
    data = {"path": str(write_hospital(tmp_path / "export", 4))}
    scan(workspace, data=data)
    for study in ("ST1", "ST2"):
        shutil.rmtree(tmp_path / "export/DICOM" / study)
    for _ in range(2):
        with pytest.raises(CxreportError, match="has 3 files, and had 5"):
            scan(workspace, data=data)
    workspace.private("export-sizes.json").unlink()
    assert '"files": 3' in scan(workspace, data=data)


def test_without_a_path_the_phantoms_are_drawn_once_and_ingested(workspace):
    changes = {"phantoms": {"studies": 2}, "data": {"path": None, "workers": {"processes": 1}}}
    assert scan(workspace, **changes) == scan(workspace, **changes)
    ingest.run(workspace, params.overlay(params.Params(), changes))
    assert ingest.summary(workspace)["synthetic"]
    images = list(ingest.studies(workspace)["images"].explode())
    assert images == list(ingest.images(workspace)["image"])
    assert ingest.image_store(workspace).get(images).shape == (len(images), 256, 256)
