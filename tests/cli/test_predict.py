import json
import os
import shutil

import pytest
from programs import cxreport
from typer.testing import CliRunner

from cxreport.cli.main import app
from cxreport.data.phantoms.study import phantom_study

pytestmark = pytest.mark.integration


def test_a_copied_bundle_drafts_with_no_workspace_into_a_pipe_beside_a_progress_bar(
    trained_workspace, tmp_path
):
    shutil.copytree(trained_workspace / "work" / "package" / "grounded" / "bundle", tmp_path / "bundle")
    (tmp_path / "notes.txt").write_text("Not an image.")
    (tmp_path / "chest.dcm").write_bytes(phantom_study(5, 0).files[0])
    arguments = ["notes.txt", "chest.dcm", "--model", "bundle", "--json"]
    as_in_a_terminal = os.environ | {"TTY_COMPATIBLE": "1"}  # Rich's own switch
    result = cxreport("predict", *arguments, cwd=tmp_path, check=False, env=as_in_a_terminal)
    lines = [json.loads(line) for line in result.stdout.splitlines()]
    assert [(line["source"], line["status"]) for line in lines] == [
        (["notes.txt"], "refused"),
        (["chest.dcm"], "drafted"),
    ]
    assert "Drafting" in result.stderr
    assert result.returncode == 1


def test_a_file_name_that_is_not_utf_8_does_not_stop_the_drafts(trained_workspace, tmp_path):
    (tmp_path / os.fsdecode("röntgen.dcm".encode("latin-1"))).write_bytes(phantom_study(5, 0).files[0])
    bundle = trained_workspace / "work" / "package" / "grounded" / "bundle"
    result = CliRunner().invoke(app, ["predict", str(tmp_path), "--model", str(bundle)])
    assert result.exit_code == 0
    assert "r\N{REPLACEMENT CHARACTER}ntgen.dcm\nUnverified" in result.stdout
