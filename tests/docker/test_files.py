"""The container files, as far as they can be checked with no Docker engine."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

import pytest
from programs import run
from ruamel.yaml import YAML
from typer.main import get_command

from cxreport import params
from cxreport.cli.main import app
from cxreport.gateway.keys import Keys

pytestmark = pytest.mark.integration

TOP = Path(__file__).parents[2]
REQUIRED = {
    "POSTGRES_PASSWORD": "first",
    "CXREPORT_DATABASE_PASSWORD": "second",
    "CXREPORT_PREFECT_PASSWORD": "third",
    "CXREPORT_EXPORT": "/srv/export",
}
PROJECT = tomllib.loads((TOP / "pyproject.toml").read_text())


def configured(*files, variables=REQUIRED):
    has_plugin = subprocess.run("docker compose version", shell=True, capture_output=True).returncode == 0
    compose = ["docker", "compose"] if has_plugin else ["docker-compose"]
    options = [f"--file={file}" for file in ("compose.yaml", *files)]
    inherited = {name: value for name, value in os.environ.items() if name not in {*REQUIRED, "PYTHONPATH"}}
    with tempfile.NamedTemporaryFile() as empty:  # in place of the developer's docker/.env
        command = [*compose, "--env-file", empty.name, *options, "config"]
        return subprocess.run(
            command, cwd=TOP / "docker", env=inherited | variables, capture_output=True, text=True
        )


def services_of(result):
    assert result.returncode == 0, result.stderr
    return YAML(typ="safe").load(result.stdout)["services"]


@pytest.fixture(scope="module")
def services():
    return services_of(configured())


def test_every_port_is_published_on_loopback_alone(services):
    ports = [port for service in services.values() for port in service.get("ports", [])]
    hosts = [port.partition(":")[0] if isinstance(port, str) else port.get("host_ip") for port in ports]
    assert hosts == ["127.0.0.1"] * 4
    assert "ports" not in services["postgres"]


@pytest.mark.parametrize("name", REQUIRED)
def test_no_password_or_export_has_a_default(name):
    result = configured(variables=REQUIRED | {name: ""})
    assert result.returncode != 0
    assert "docker/.env" in result.stderr


def test_the_cuda_file_changes_the_images_that_train_and_serve():
    found = services_of(configured("compose.cuda.yaml"))
    builds = {name: each["build"] for name, each in found.items() if "build" in each}
    assert {name: build["target"] for name, build in builds.items() if build.get("args")} == {
        "worker": "pipeline",
        "serving": "serving",
    }


def test_the_dockerfile_passes_the_linter_and_each_image_has_a_user_and_a_health_check():
    offline, two_targets = "--slow-checks=off", "--ignore=tally/no-unreachable-stages"
    run("tally", "lint", offline, two_targets, "--fail-level=warning", "docker/Dockerfile", cwd=TOP)
    for target in ("serving", "pipeline"):
        stage = (TOP / "docker/Dockerfile").read_text().partition(f" AS {target}\n")[2].partition("\nFROM")[0]
        assert re.search(r"^USER [1-9]", stage, re.MULTILINE)
        assert "\nHEALTHCHECK" in stage


def test_the_build_context_holds_what_the_wheel_carries_and_no_workspace_file():
    lines = (TOP / ".dockerignore").read_text().splitlines()
    sent = [line[1:] for line in lines if line.startswith("!")]

    def is_sent(path):
        return any(Path(path).is_relative_to(each) for each in sent)

    assert "*" in lines
    assert all(map(is_sent, PROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["force-include"]))
    assert not any(map(is_sent, [".cxreport", "work", "reports", "demo", ".dvc/cache", ".dvc/config.local"]))


def test_cxreport_accepts_the_commands_of_the_images_and_services(services):
    lines = re.findall(r"^CMD (.*)", (TOP / "docker/Dockerfile").read_text(), re.MULTILINE)
    commands = [*map(YAML(typ="safe").load, lines), services["dashboard"]["command"]]
    assert [command[1] for command in commands] == ["serve", "schedule", "dashboard"]
    for _, name, *options in commands:
        get_command(app).commands[name].make_context(name, options)


def test_the_prepare_service_makes_a_workspace_and_keeps_one_key_for_prometheus(services, tmp_path):
    _, script, _, *assignments = services["prepare"]["command"]
    folder, key_file = tmp_path / "workspace", tmp_path / "key"
    folder.mkdir()
    keys = set()
    for _ in range(2):
        run("python", TOP / "docker" / Path(script).name, key_file, *assignments, cwd=folder)
        keys.add(key_file.read_text())
    assert [Keys(folder / ".cxreport").name_of(key) for key in keys] == ["prometheus"]
    settings = params.load(folder / "params.yaml")
    assert settings.data.path == ["/export"]
    assert settings.monitor.database == "postgresql://cxreport@postgres/cxreport"


def test_the_cpu_install_takes_the_locked_versions_and_no_cuda_library(tmp_path):
    """The lists come from the real uv. What would download is only recorded."""
    uv = shutil.which("uv", path=os.pathsep.join([str(TOP / ".uv/bin"), os.environ["PATH"]]))
    (tmp_path / "uv").write_text(
        f'#!/bin/sh\n[ "$1" = export ] && exec "{uv}" "$@" --offline --python "{sys.executable}"\n'
        f'for each; do case "$each" in *.txt) cp "$each" "{tmp_path}";; esac; done\n'
    )
    (tmp_path / "uv").chmod(0o755)
    variables = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "UV_PROJECT_ENVIRONMENT": str(tmp_path / "venv")}
    subprocess.run(["sh", "docker/install.sh", "cpu", "all"], cwd=TOP, env=os.environ | variables, check=True)

    hashed = re.findall(r"^([\w.-]+)==", (tmp_path / "without-torch.txt").read_text(), re.MULTILINE)
    assert {"timm", "prefect", "torchserve", "evidently"} <= set(hashed)
    assert not [
        name for name in hashed if re.match(r"nvidia-(?!ml-py)|cuda|triton|torch$|torchvision|pytest", name)
    ]
    locked = {
        each["name"]: each["version"] for each in tomllib.loads((TOP / "uv.lock").read_text())["package"]
    }
    assert f"\ntorch=={locked['torch']}" in (tmp_path / "versions.txt").read_text()
