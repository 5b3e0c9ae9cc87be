import os
import shutil
import sqlite3

import pytest
from programs import run
from ruamel.yaml import YAML

from cxreport import params
from cxreport.workspace import Workspace, carried


def test_ingestion_is_nightly_retraining_weekly_and_monitoring_hourly():
    described = YAML(typ="safe").load(carried("prefect.yaml"))["deployments"]
    fixed = {
        each["entrypoint"].partition(":")[2]: [field != "*" for field in each["schedules"][0]["cron"].split()]
        for each in described
    }
    assert fixed == {  # minute, hour, day, month, weekday
        "ingest": [True, True, False, False, False],
        "retrain": [True, True, False, False, True],
        "monitor": [True, False, False, False, False],
    }


@pytest.mark.integration
def test_with_no_server_the_flow_runs_what_a_change_touches_and_a_stage_that_a_site_added(
    trained_workspace, tmp_path
):
    copy = Workspace(shutil.copytree(trained_workspace, tmp_path / "copy", symlinks=True))
    params.save(
        params.overlay(params.load(copy.params_file), {"promote": {"margin": 0.03}}), copy.params_file
    )
    graph = YAML().load(copy.root / "dvc.yaml")
    graph["stages"]["publish"] = {"cmd": "cp reports/scores.txt published", "deps": ["reports/scores.txt"]}
    YAML().dump(graph, copy.root / "dvc.yaml")

    plain = {name: value for name, value in os.environ.items() if not name.startswith("PREFECT_")}
    home = {"PREFECT_HOME": str(tmp_path / "prefect")}
    output = run("python", "flows/pipeline.py", cwd=copy.root, env=plain | home).stderr

    for stage in ("scan", "report", "publish", "promote"):
        assert f"Task run '{stage}' - Finished in state Completed" in output
    assert "stage train" not in output
    assert (copy.root / "published").read_text() == (copy.reports / "scores.txt").read_text()
    with sqlite3.connect(tmp_path / "prefect/prefect.db") as database:
        assert database.execute("SELECT DISTINCT state_type FROM flow_run").fetchall() == [("COMPLETED",)]
