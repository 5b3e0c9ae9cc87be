"""The whole graph, through the real DVC."""

import importlib
import json
import os
import re
import shutil
import subprocess

import pandas as pd
import pytest
from canary import canaries_in, leaks, write_canary_export
from programs import cxreport, dvc

from cxreport import params
from cxreport.registry.registry import Registry
from cxreport.workspace import Workspace

pytestmark = pytest.mark.integration


@pytest.fixture
def workspace(trained_workspace, tmp_path):
    return shutil.copytree(trained_workspace, tmp_path / "copy", symlinks=True)


@pytest.fixture(scope="module")
def settled(trained_workspace, tmp_path_factory):
    """In a copy the phantoms have new paths, which ingest must look at once."""
    folder = shutil.copytree(trained_workspace, tmp_path_factory.mktemp("settled") / "copy", symlinks=True)
    assert stages_run(dvc("repro", cwd=folder)) == {"scan", "ingest", "drafted", "promote"}
    return folder


def stages_run(result):
    return set(re.findall(r"Running stage '(.+)'", result.stdout + result.stderr))


def history(folder):
    return Registry(Workspace(folder).private("registry")).history.events()


def test_a_run_ends_with_an_unforced_champion_and_a_second_one_recomputes_nothing(settled):
    before = history(settled)
    assert "promoted" in {event.action for event in before}
    unactivated = os.environ | {"PATH": os.defpath}
    assert stages_run(dvc("repro", cwd=settled, env=unactivated)) == {"scan", "drafted", "promote"}
    assert history(settled) == before

    metrics = json.loads(dvc("metrics", "show", "--json", cwd=settled).stdout)[""]["data"]
    scores = metrics["reports/metrics.json"]["data"]
    assert {"vti", "orthogonal", "grounded", "grounded_served", "constant"} <= set(scores)
    assert scores["grounded"]["test"]["micro_f1"] > scores["grounded_shuffled"]["test"]["micro_f1"] + 0.3


def test_an_experiment_on_one_model_reruns_only_what_follows_it_and_promotes_nothing(settled):
    before = history(settled)
    result = dvc("exp", "run", "--set-param", "models.grounded.length=0.6", cwd=settled)
    own = {f"{stage}@grounded" for stage in ("train", "evaluate", "package")}
    assert stages_run(result) == own | {"scan", "drafted", "report", "promote"}
    assert history(settled) == before


def test_no_draft_depends_on_the_test_splits_references(workspace):
    def drafts():
        folder = workspace / "work" / "evaluate"
        evidence = (json.loads(file.read_text()) for file in sorted(folder.rglob("evidence.json")))
        return [(one["model"], one["drafts"], one["served"]) for one in evidence]

    before = drafts()
    manifest = workspace / "work" / "ingest" / "studies.parquet"
    studies = pd.read_parquet(manifest)
    # With no word at all, a study would be left out, and have no draft to compare.
    studies.loc[studies["split"] == "test", ["findings", "impression"]] = "Blank."
    manifest.unlink()
    studies.to_parquet(manifest)
    settings = params.load(workspace / "params.yaml")
    per_model = [(stage, model) for stage in ("train", "evaluate") for model in settings.candidates]
    for stage, *model in [("prepare",), ("classify",), ("controls",), *per_model]:
        shutil.rmtree(Workspace(workspace).output(stage, *model))
        importlib.import_module(f"cxreport.stages.{stage}").run(Workspace(workspace), settings, *model)
    assert len(before) == 6
    assert drafts() == before


def test_a_planted_identity_reaches_no_output_log_commit_or_remote(tmp_path):
    export, folder, remote = (
        write_canary_export(tmp_path / "export", 60),
        tmp_path / "site",
        tmp_path / "remote",
    )
    cxreport("init", folder)
    run = cxreport("run", "--data", export, "--profile", "tiny", "--set", "candidates=[grounded]", cwd=folder)
    cxreport("promote", "--force", "--reason", "a test", cwd=folder)
    draft = cxreport("predict", next(export.glob("*/")), "--json", cwd=folder)
    dvc("remote", "add", "--default", "site", remote, cwd=folder)
    dvc("push", "--run-cache", cwd=folder)
    commits = subprocess.check_output(
        "git add -A && git commit -qm run && git log -p --text", shell=True, cwd=folder
    )

    assert canaries_in((folder / ".cxreport" / "rejected.csv").read_bytes())
    assert leaks(folder) == leaks(remote) == {}
    assert {(folder / name).stat().st_mode & 0o777 for name in ("work", "reports", ".dvc/cache")} == {0o700}
    served = {key: value for key, value in json.loads(draft.stdout).items() if key != "source"}
    assert not canaries_in(f"{run.stdout}{run.stderr}{draft.stderr}{served}".encode() + commits)

    shared = b"".join(file.read_bytes() for file in remote.rglob("*") if file.is_file()) + commits
    studies = pd.read_parquet(folder / "work" / "ingest" / "studies.parquet")
    assert b"<html" in shared
    assert not [text for text in [*studies["study"], *studies["findings"]] if text.encode() in shared]
