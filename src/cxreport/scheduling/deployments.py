"""Puts the workspace's prefect.yaml on a Prefect server."""

import subprocess
from contextlib import suppress
from typing import Any, NamedTuple

import httpx
from prefect import get_client
from prefect.client.schemas.actions import WorkPoolCreate
from prefect.client.schemas.filters import FlowFilter
from prefect.exceptions import ObjectAlreadyExists, ObjectNotFound
from prefect.workers.process import ProcessWorker
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from cxreport.console import say
from cxreport.errors import CxreportError
from cxreport.scheduling.child import PREFECT
from cxreport.workspace import Workspace


class Deployment(NamedTuple):
    pool: str
    scheduled: bool


def read(workspace: Workspace) -> dict[str, Deployment]:
    """Those of prefect.yaml, by name."""
    try:
        described = YAML(typ="safe").load((workspace.root / "prefect.yaml").read_bytes())
        return {
            each["name"]: Deployment(
                each["work_pool"]["name"], bool(each.get("schedules") or each.get("schedule"))
            )
            for each in described["deployments"]
        }
    except YAMLError as error:
        raise CxreportError(f"prefect.yaml is not valid YAML. Mend it here: {error}") from error
    except (KeyError, TypeError) as error:
        raise CxreportError(
            "prefect.yaml needs deployments, each with a name and a work_pool.name."
        ) from error


def deploy(workspace: Workspace, own_server: bool) -> None:
    """A server of the workspace's own moves with it, so what is on it is never another's."""
    wanted = read(workspace)
    with get_client(sync_client=True) as client:
        try:
            earlier = _ours(client, workspace, wanted, own_server)
            for pool in {each.pool for each in wanted.values()}:
                _create_pool(client, pool)
            _deploy_the_file()
            _delete_the_rest(client, earlier, wanted)  # last, so that a faulty file loses nothing
            _check_on_drift(client, workspace)
        except httpx.HTTPError as error:
            cause = str(error).partition("\n")[0]
            raise CxreportError(
                f"The Prefect server cannot be used: {cause}. Check its address and PREFECT_API_AUTH_STRING, "
                "or unset PREFECT_API_URL to start a local one."
            ) from error


def _ours(client: Any, workspace: Workspace, wanted: dict[str, Deployment], own_server: bool) -> list[Any]:
    """Refuses a name that another workspace has, since Prefect would replace that one without a word."""
    ours = []
    for found in client.read_deployments(flow_filter=FlowFilter(name={"like_": "cxreport-"})):
        folder = found.job_variables.get("working_dir")
        if own_server or folder == str(workspace.root):
            ours.append(found)
        elif found.name in wanted:
            raise CxreportError(
                f"The server's deployment '{found.name}' belongs to the workspace {folder}. Give those in "
                "prefect.yaml other names, or delete that one with `prefect deployment delete`."
            )
    return ours


def _deploy_the_file() -> None:
    done = subprocess.run(
        [*PREFECT, "deploy", "--all"], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    # Prefect passes over a file that it finds invalid, and that must not look like a working schedule.
    if done.returncode or "Skipping" in done.stdout:
        raise CxreportError(f"Prefect cannot deploy prefect.yaml. Mend what it says:\n{done.stdout[-2000:]}")


def _delete_the_rest(client: Any, earlier: list[Any], wanted: dict[str, Deployment]) -> None:
    """Prefect would keep a deployment or a schedule that has been taken out of the file."""
    for found in earlier:
        if found.name not in wanted:
            client.delete_deployment(found.id)
            say(f"Deleted the deployment '{found.name}', which prefect.yaml does not name.")
        elif not wanted[found.name].scheduled:
            for schedule in client.read_deployment_schedules(found.id):
                client.delete_deployment_schedule(found.id, schedule.id)


def _check_on_drift(client: Any, workspace: Workspace) -> None:
    """An alert opens once, so a wrong name would show only as the one retraining was lost."""
    for found in client.read_deployments(flow_filter=FlowFilter(name={"any_": ["cxreport-monitor"]})):
        name = found.parameters.get("on_drift")
        if name and found.job_variables.get("working_dir") == str(workspace.root):
            try:
                client.read_deployment_by_name(name)
            except (ObjectNotFound, ValueError) as error:
                raise CxreportError(
                    f"on_drift in prefect.yaml is '{name}', and the server has no such deployment. "
                    "Name one as FLOW/NAME, such as cxreport-retrain/weekly."
                ) from error


def _create_pool(client: Any, name: str) -> None:
    """Not `prefect work-pool create`, for which the server would fetch a template from the web."""
    template = ProcessWorker.get_default_base_job_template()
    with suppress(ObjectAlreadyExists):
        client.create_work_pool(WorkPoolCreate(name=name, type="process", base_job_template=template))
