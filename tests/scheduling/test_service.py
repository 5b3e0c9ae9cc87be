"""`cxreport schedule`, with a real Prefect server and worker on loopback."""

import csv
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

import httpx
import psutil
import pytest
from programs import cxreport
from ruamel.yaml import YAML

from cxreport import params
from cxreport.data.phantoms.study import phantom_study
from cxreport.gateway.torchserve import free_ports
from cxreport.monitoring.log import Entry, PredictionLog
from cxreport.monitoring.watch import update_alerts
from cxreport.new_workspace import make_workspace
from cxreport.registry.registry import Registry
from cxreport.stages import controls, ingest, listing
from cxreport.workspace import Workspace

pytestmark = pytest.mark.integration

FINAL = {"COMPLETED", "FAILED", "CANCELLED", "CRASHED"}


def due(hours_ago=0):
    time = datetime.now(UTC) - timedelta(hours=hours_ago)
    return {"type": "SCHEDULED", "state_details": {"scheduled_time": time.isoformat()}}


@dataclass
class Site:
    workspace: Workspace
    export: Path
    process: subprocess.Popen
    api: httpx.Client
    output: Path
    health_port: int

    @property
    def login(self):
        return (self.workspace.private("prefect") / "login").read_text().strip()

    def ask(self, method, path, body=None):
        """A 503 means that SQLite was busy. Prefect's own client tries again too."""
        while (answer := self.api.request(method, path, json=body)).status_code == 503:
            time.sleep(0.1)
        return answer.raise_for_status().content and answer.json()

    def post(self, path, **body):
        return self.ask("POST", path, body)

    def wait_for(self, condition):
        while not (found := condition()):
            assert self.process.poll() is None, self.output.read_text()
            time.sleep(0.5)
        return found

    def deployment(self, name):
        return self.post("/deployments/filter", deployments={"name": {"any_": [name]}})[0]["id"]

    def start(self, name, hours_ago=0):
        return self.post(f"/deployments/{self.deployment(name)}/create_flow_run", state=due(hours_ago))["id"]

    def state(self, run):
        return self.ask("GET", f"/flow_runs/{run}")["state"]

    def outcome(self, run):
        self.wait_for(lambda: self.state(run)["type"] in FINAL)
        return self.state(run)["name"]

    def runs_of(self, name):
        return self.post("/flow_runs/filter", deployments={"name": {"any_": [name]}})

    def parts(self, run):
        found = self.post("/flow_runs/filter", flow_runs={"parent_flow_run_id": {"any_": [run]}})
        return {self.ask("GET", f"/flows/{part['flow_id']}")["name"]: part for part in found}

    def tasks(self, part):
        return self.post("/task_runs/filter", flow_runs={"id": {"any_": [part["id"]]}})

    def artifact(self, key):
        return self.post("/artifacts/latest/filter", artifacts={"key": {"any_": [key]}})[0]["data"]

    def set_pool(self, **changes):
        self.ask("PATCH", "/work_pools/cxreport", changes)

    def deploy_again(self):
        """What it says. Importing Prefect here would take over this process's logging."""
        script = "from cxreport.scheduling.deployments import *; deploy(Workspace.here(), own_server=False)"
        command = [sys.executable, "-c", script]
        root = self.workspace.root
        environment = os.environ | {"PWD": str(root), "PREFECT_HOME": str(self.workspace.private("prefect"))}
        return subprocess.run(command, cwd=root, env=environment, capture_output=True, text=True).stderr

    def descendants(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def set(self, changes):
        file = self.workspace.params_file
        params.save(params.overlay(params.load(file), changes), file)


@pytest.fixture(scope="module")
def site(trained_workspace, tmp_path_factory):
    """Runs start only when a test says so. Drift starts a deployment whose pool has no worker."""
    folder = tmp_path_factory.mktemp("site")
    workspace = Workspace(shutil.copytree(trained_workspace, folder / "workspace", symlinks=True))
    [phantoms] = listing.folders(workspace, params.load(workspace.params_file))
    described = YAML(typ="safe").load(workspace.root / "prefect.yaml")
    nightly, weekly, hourly = described["deployments"]
    nightly["schedules"] = weekly["schedules"] = []
    hourly["schedules"] = [{"cron": f"0 {(datetime.now(UTC).hour + 12) % 24} * * *"}]
    hourly["parameters"]["on_drift"] = "cxreport-retrain/on-gpu"
    described["deployments"].append(
        weekly | {"name": "on-gpu", "work_pool": weekly["work_pool"] | {"name": "gpu"}}
    )
    YAML().dump(described, workspace.root / "prefect.yaml")
    cxreport("deploy", cwd=workspace.root)

    (port, health_port), output = free_ports(2), folder / "output.txt"
    inherited = {name: value for name, value in os.environ.items() if name != "PREFECT_API_URL"}
    quick = {"PREFECT_WORKER_QUERY_SECONDS": "1", "PREFECT_WORKER_WEBSERVER_HOST": "127.0.0.1"}
    with output.open("w") as file:
        process = subprocess.Popen(
            [sys.executable, "-m", "cxreport", "schedule", "--port", str(port)],
            cwd=workspace.root,
            env=inherited | quick | {"PREFECT_WORKER_WEBSERVER_PORT": str(health_port)},
            stdout=file,
            stderr=file,
        )
    api = httpx.Client(base_url=f"http://127.0.0.1:{port}/api", timeout=60, trust_env=False)
    site = Site(workspace, phantoms.rename(folder / "export"), process, api, output, health_port)
    try:
        site.set({"candidates": ["grounded"], "data": {"path": [str(site.export)]}})
        site.wait_for(lambda: "Ready" in output.read_text())
        api.auth = tuple(site.login.split(":"))
        yield site
    finally:
        process.terminate()
        process.wait(60)


@pytest.fixture
def new_workspace(tmp_path):
    make_workspace(tmp_path)
    return tmp_path


def draft(name, **fields):
    return Entry(id=name, channel="http", status="drafted", model="grounded", version=1, **fields)


def add_studies(export, count):
    with (export / "reports.csv").open("a", newline="") as table:
        for index in range(count):
            study = phantom_study(8, index)
            for number, file in enumerate(study.files):
                (export / "DICOM" / f"new-{index}-{number}").write_bytes(file)
            csv.writer(table).writerow([study.accession, f"FINDINGS: {study.findings}"])


def test_twelve_missed_ticks_give_one_retraining_on_the_new_studies_which_the_gate_judges(site):
    before, registry = ingest.studies(site.workspace), Registry(site.workspace.private("registry"))
    versions, served = registry.versions(), registry.serving()
    add_studies(site.export, 10)
    drafted = before[before["split"] == "validation"].iloc[0]
    entry = draft("signed", accession=drafted["accession"])
    PredictionLog.of(site.workspace, params.Params().monitor).append([entry])

    site.set_pool(is_paused=True)
    ticks = [site.start("weekly", hours_ago=hours) for hours in range(12, 0, -1)]
    site.set_pool(is_paused=False, concurrency_limit=2)  # two race, and each costs seconds to start
    assert [site.outcome(tick) for tick in ticks] == ["Superseded"] * 11 + ["Completed"]
    site.set_pool(concurrency_limit=None)
    assert "Traceback" not in site.output.read_text()

    assert len(ingest.studies(site.workspace)) == len(before) + 10
    assert set(site.parts(ticks[-1])) == {
        f"cxreport-{part}" for part in ("ingestion", "validation", "training", "evaluation")
    }
    [new] = registry.versions()[len(versions) :]
    verdict = registry.history.state().verdicts[new.number]
    assert f"version {new.number} (grounded): {verdict.action}" in site.artifact("cxreport-verdicts")
    assert "| grounded " in site.artifact("cxreport-scores")
    assert f'"count": {len(before) + 10}' in site.artifact("cxreport-data")
    assert registry.serving() == served

    assert drafted["study"] not in set(controls.splits(site.workspace)["validation"]["study"])
    assert "Another 1 is left out" in (site.workspace.reports / "index.html").read_text()


def test_a_scheduled_check_that_finds_lasting_drift_opens_a_review_and_starts_what_the_site_names(site):
    settings = params.load(site.workspace.params_file).monitor

    def serve_drafts_that_ramble(numbers):
        drafts = [draft(str(number), signals={"report_words": 300 + number % 7}) for number in numbers]
        PredictionLog.of(site.workspace, settings).append(drafts)

    serve_drafts_that_ramble(range(100))
    update_alerts(site.workspace, settings, "", datetime.now(UTC))
    serve_drafts_that_ramble(range(100, 200))
    [tick, *_] = site.wait_for(lambda: site.runs_of("hourly"))
    site.post(f"/flow_runs/{tick['id']}/set_state", state=due(), force=True)  # in place of waiting for it

    assert (tick["auto_scheduled"], site.outcome(tick["id"])) == (True, "Drift")
    assert "drift: " in site.artifact("cxreport-monitoring")
    assert "words" in site.artifact("cxreport-drift-review")
    [started] = site.runs_of("on-gpu")
    assert (started["work_pool_name"], started["state_type"]) == ("gpu", "SCHEDULED")
    assert "'on-gpu' runs only while `cxreport schedule --pool gpu`" in site.output.read_text()


def test_a_stage_is_retried_and_a_killed_worker_blocks_no_later_run_which_skips_as_nothing_is_new(site):
    unmounted = site.export.rename(site.export.with_name("unmounted"))
    stuck = site.start("nightly")
    [ingestion] = site.wait_for(lambda: site.parts(stuck)).values()
    site.wait_for(lambda: [task for task in site.tasks(ingestion) if task["run_count"] == 2])

    [worker] = [child for child in psutil.Process(site.process.pid).children() if "worker" in child.cmdline()]
    for process in [worker, *worker.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    unmounted.rename(site.export)

    later = site.start("weekly")
    assert site.outcome(later) == "Skipped"
    assert set(site.parts(later)) == {"cxreport-ingestion", "cxreport-validation"}
    assert site.state(stuck)["name"] == site.state(ingestion["id"])["name"] == "Crashed"


def test_a_failed_validation_stops_training_and_leaves_the_served_model_alone(site):
    registry = Registry(site.workspace.private("registry"))
    events, served = registry.history.events(), registry.serving()
    site.set({"validation": {"min_image_side": 5000}})
    run = site.start("weekly")
    assert site.outcome(run) == "Failed"
    assert "Validation failed" in site.state(run)["message"]
    assert set(site.parts(run)) == {"cxreport-ingestion", "cxreport-validation"}
    assert (registry.history.events(), registry.serving()) == (events, served)


def test_prefect_holds_nothing_about_a_patient(site):
    studies = ingest.studies(site.workspace)
    private = {*studies[["study", "patient", "accession", "findings"]].to_numpy().ravel(), "ST000001"} - {""}
    stored = b"".join(file.read_bytes() for file in site.workspace.private("prefect").glob("prefect.db*"))
    assert b"cxreport-retrain" in stored
    assert not [each for each in private if each.encode() in stored]


def test_the_server_needs_its_login_which_only_the_owner_can_read(site):
    assert site.api.post("/deployments/filter", auth=None).status_code == 401
    assert (site.workspace.private("prefect") / "login").stat().st_mode & 0o077 == 0


def test_the_health_checks_of_the_images_pass_and_fail(site):
    def health(port, path):
        script = Path(__file__).parents[2] / "docker/healthy.py"
        return subprocess.run([sys.executable, script, str(port), path], capture_output=True).returncode

    site.wait_for(lambda: health(site.health_port, "/health") == 0)
    assert health(site.api.base_url.port, "/api/health") == 0
    assert health(site.api.base_url.port, "/api/deployments") == 1


def test_a_second_workspace_cannot_take_over_the_deployments_of_a_shared_server(site, new_workspace):
    shared = {"PREFECT_API_URL": str(site.api.base_url), "PREFECT_API_AUTH_STRING": site.login}
    shared |= {"PREFECT_HOME": str(new_workspace / "prefect")}
    result = cxreport("schedule", cwd=new_workspace, env=os.environ | shared, check=False)
    assert result.returncode == 1
    assert f"belongs to the workspace {site.workspace.root}" in result.stderr


def test_a_deployment_or_schedule_that_left_the_file_stops_and_another_workspaces_stays(site):
    weekly = site.ask("GET", f"/deployments/{site.deployment('weekly')}")
    yearly = {"schedule": {"cron": "0 0 1 1 *"}}
    alike = {"flow_id": weekly["flow_id"], "schedules": [yearly]}
    for name, folder in [("dropped", site.workspace.root), ("elsewhere", "/another/workspace")]:
        site.post("/deployments/", name=name, job_variables={"working_dir": str(folder)}, **alike)
    site.ask("POST", f"/deployments/{weekly['id']}/schedules", [yearly])
    assert "Deleted the deployment 'dropped'" in site.deploy_again()
    left = {each["name"]: len(each["schedules"]) for each in site.post("/deployments/filter")}
    assert left == {"nightly": 0, "weekly": 0, "hourly": 1, "on-gpu": 0, "elsewhere": 1}


def test_on_drift_must_name_a_deployment(site):
    file = site.workspace.root / "prefect.yaml"
    file.write_text(file.read_text().replace("cxreport-retrain/on-gpu", "weekly"))
    assert "on_drift in prefect.yaml is 'weekly'" in site.deploy_again()


def test_a_taken_port_is_refused_rather_than_trusted(new_workspace):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = cxreport("schedule", "--port", taken.getsockname()[1], cwd=new_workspace, check=False)
    assert "is taken. Choose another with --port" in result.stderr


def test_it_stops_with_all_its_children_in_the_middle_of_a_run(site):
    site.export.rename(site.export.with_name("unmounted"))
    run = site.start("nightly")
    site.wait_for(lambda: site.parts(run))
    children = site.descendants()
    site.process.terminate()
    assert site.process.wait() == 0
    _, left = psutil.wait_procs(children, timeout=2)
    assert not [child for child in left if child.status() != psutil.STATUS_ZOMBIE]
