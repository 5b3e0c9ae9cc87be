import json
import socket

import pandas as pd
import pytest

from cxreport import params
from cxreport.errors import CxreportError
from cxreport.monitoring.log import Entry, PredictionLog
from cxreport.monitoring.recorder import Recorder
from cxreport.stages import controls, drafted
from cxreport.workspace import Workspace

DEFAULTS = params.Params()
MANIFEST = pd.DataFrame(
    [("t", "a1", "train"), ("v", "a2", "validation"), ("x", "a3", "test"), ("unnumbered", "", "test")],
    columns=["study", "accession", "split"],
)


@pytest.fixture
def workspace(tmp_path):
    workspace = Workspace(tmp_path)
    workspace.output("ingest").mkdir(parents=True)
    MANIFEST.to_parquet(workspace.output("ingest") / "studies.parquet")
    return workspace


def entry(accession, status="drafted"):
    return Entry(
        id=f"{accession}", channel="http", status=status, model="vti", version=1, accession=accession
    )


def log(workspace, *entries):
    PredictionLog.of(workspace, DEFAULTS.monitor).append(entries)


def noted(workspace, settings=DEFAULTS):
    drafted.run(workspace, settings)
    return json.loads((workspace.output("drafted") / "studies.json").read_text())


def test_drafted_validation_and_test_studies_are_noted(workspace):
    log(workspace, entry("a1"), entry("a2"), entry("a3"))
    assert noted(workspace) == ["v", "x"]


def test_refusals_training_studies_and_studies_outside_the_export_change_nothing(workspace):
    assert noted(workspace) == []
    log(workspace, entry("a1"), entry("a2", "refused"), entry("elsewhere"), entry(None))
    assert noted(workspace) == []


def test_a_draft_is_remembered_after_its_log_has_gone(workspace):
    log(workspace, entry("a2"))
    manifest = workspace.output("ingest") / "studies.parquet"
    MANIFEST[:1].to_parquet(manifest)  # its report is not signed yet
    assert noted(workspace) == []
    for file in workspace.private("").glob("predictions.sqlite*"):
        file.unlink()
    MANIFEST.to_parquet(manifest)
    assert noted(workspace) == ["v"]


def test_a_damaged_record_is_a_clear_error(workspace):
    workspace.private("drafted.json").write_text('{"format": 1, "access')
    with pytest.raises(CxreportError, match="is damaged"):
        noted(workspace)


def test_entries_that_a_stopped_service_could_not_log_count_too(workspace):
    workspace.private("predictions.sqlite").mkdir()  # so the log cannot be opened
    with Recorder(
        PredictionLog.of(workspace, DEFAULTS.monitor), workspace.private("serving") / "unlogged"
    ) as recorder:
        recorder.record(entry("a3"))
    workspace.private("predictions.sqlite").rmdir()
    assert noted(workspace) == ["x"]


def test_a_log_that_cannot_be_reached_stops_the_run(workspace):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        database = f"postgresql://me@127.0.0.1:{closed.getsockname()[1]}/log"
        with pytest.raises(CxreportError, match="began as drafts cannot be told apart"):
            noted(workspace, params.overlay(DEFAULTS, {"monitor": {"database": database}}))


def test_with_every_validation_report_drafted_nothing_is_judged(workspace):
    workspace.output("prepare").mkdir()
    MANIFEST.to_parquet(workspace.output("prepare") / "texts.parquet")
    log(workspace, entry("a2"))
    noted(workspace)
    with pytest.raises(CxreportError, match="reported without a draft"):
        controls.run(workspace, DEFAULTS)
