import subprocess
import sys

import pytest
from typer.testing import CliRunner

from cxreport.cli.main import app
from cxreport.errors import CxreportError
from cxreport.new_workspace import make_workspace


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    make_workspace(tmp_path / "site")
    monkeypatch.chdir(tmp_path / "site")
    return tmp_path / "site"


def error_of(*arguments):
    error = CliRunner().invoke(app, arguments).exception
    assert isinstance(error, CxreportError)
    return str(error)


def test_a_workspace_is_private_committed_and_never_overwritten(workspace):
    assert workspace.stat().st_mode & 0o077 == 0
    assert subprocess.check_output(["git", "status", "--porcelain"]) == b""
    assert "already holds" in error_of("init", ".")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--data", "nowhere"], "nowhere does not exist"),
        (["--profile", "papr"], "Choose from default, paper"),
        (["--set", "train.sede=1"], "the nearest is 'seed'"),
        (["--set", "train.seed"], "KEY=VALUE"),
        (["--set", "data.split_file=2024-13-01"], "double quotes"),
    ],
)
def test_a_bad_option_names_its_cause_and_changes_no_setting(workspace, arguments, cause):
    before = (workspace / "params.yaml").read_text()
    assert cause in error_of("run", "--set", "train.seed=5", *arguments)
    assert (workspace / "params.yaml").read_text() == before


def test_before_any_training_the_commands_say_what_to_do(workspace):
    for command in (["predict", "params.yaml"], ["deploy"], ["promote"]):
        assert "cxreport run" in error_of(*command)


def test_a_folder_of_images_is_not_taken_for_the_version_of_the_same_name(workspace):
    (workspace / "3").mkdir()
    assert "no model or version '3'" in error_of("predict", "params.yaml", "--model", "3")


def test_a_stage_or_model_that_does_not_exist_is_named(workspace):
    assert "no stage 'trian'" in error_of("stage", "trian")
    assert "vti, orthogonal" in error_of("stage", "evaluate")
    assert "takes no model" in error_of("stage", "report", "vti")


def test_a_failure_of_git_is_an_error_that_says_so(tmp_path, monkeypatch):
    (tmp_path / "config").write_text("[broken")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))
    assert "git init" in error_of("init", str(tmp_path / "site"))


def test_an_error_is_one_sentence_on_standard_error(tmp_path):
    result = subprocess.run(
        [sys.executable, "-m", "cxreport", "run"], cwd=tmp_path, capture_output=True, text=True
    )
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert "cxreport init DIR" in result.stderr


@pytest.mark.parametrize(
    ("command", "library", "extra"), [("serve", "fastapi", "serve"), ("monitor", "sqlalchemy", "monitor")]
)
def test_a_command_that_lacks_a_library_names_the_extra_that_brings_it(workspace, command, library, extra):
    without = f"import sys; sys.modules['{library}'] = None; from cxreport.cli.main import main; main()"
    result = subprocess.run([sys.executable, "-c", without, command], capture_output=True, text=True)
    assert f"needs '{library}" in result.stderr
    assert f"its extra [{extra}]" in result.stderr
