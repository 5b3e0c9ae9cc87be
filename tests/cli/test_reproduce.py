import json
import re
import shutil
import subprocess

import pytest
from programs import dvc

from cxreport.cli import reproduce
from cxreport.training import ablations


def state(folder):
    """What git tracks or could track, the outputs, and the registry."""
    status = subprocess.run(["git", "status", "--porcelain"], cwd=folder, capture_output=True, check=True)
    files = [folder / "params.yaml", folder / "dvc.lock"]
    for part in ("work", "reports", ".cxreport/registry"):
        files += (file for file in (folder / part).rglob("*") if file.is_file())
    return status.stdout, {file: file.read_bytes() for file in files}


@pytest.mark.integration
def test_it_prints_an_experiments_table_and_changes_nothing(trained_workspace, tmp_path, monkeypatch, capsys):
    """One row of the seven, to keep it short."""
    folder = shutil.copytree(trained_workspace, tmp_path / "workspace", symlinks=True)
    before = state(folder)
    monkeypatch.chdir(folder)
    monkeypatch.setattr(ablations, "EXPERIMENTS", ablations.EXPERIMENTS[1:2])
    reproduce.command(assignments=["train.seed=5", "evaluate.test=false", "evaluate.meteor=false"], seeds=1)

    table = capsys.readouterr().out
    labels = [line.split("|")[1].strip() for line in table.splitlines() if line.startswith("|")]
    assert labels[2:5] == ["Img+IC+TC", "Img+IC+TC, shuffled images", "constant"]
    assert re.search(r"\| \.\d{3} \(\.\d{3}-\.\d{3}\)", table)
    assert state(folder) == before

    [name] = dvc("exp", "list", "--name-only", cwd=folder).stdout.split()
    changed = json.loads(dvc("exp", "diff", "HEAD", name, "--json", cwd=folder).stdout)["params"][
        "params.yaml"
    ]
    assert changed["train.seed"]["new"] == 5
    assert changed["models.orthogonal.orthogonal_states"]["new"] is False
