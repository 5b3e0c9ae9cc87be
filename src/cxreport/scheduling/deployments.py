"""Puts the workspace's prefect.yaml on a Prefect server."""

import subprocess
from collections.abc import Collection
from contextlib import suppress
from typing import Any

import httpx
from prefect import get_client
from prefect.client.schemas.actions import WorkPoolCreate
from prefect.client.schemas.filters import FlowFilter
from prefect.exceptions import ObjectAlreadyExists
from prefect.workers.process import ProcessWorker
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from cxreport.console import say
from cxreport.errors import CxreportError
from cxreport.scheduling.child import PREFECT
from cxreport.workspace import Workspace


def pools(workspace: Workspace) -> dict[str, str]:
    """Each deployment's name, with its work pool."""
    try:
        described = YAML(typ="safe").load((workspace.root / "prefect.yaml").read_bytes())
        return {each["name"]: each["work_pool"]["name"] for each in described["deployments"]}
    except YAMLError as error:
        raise CxreportError(f"prefect.yaml is not valid YAML. Mend it here: {error}") from error
    except (KeyError, TypeError) as error:
        raise CxreportError(
            "prefect.yaml needs deployments, each with a name and a work_pool.name."
        ) from error


def deploy(workspace: Workspace, own_server: bool) -> None:
    wanted = pools(workspace)
    with get_client(sync_client=True) as client:
        try:
            _make_way(client, workspace, wanted, own_server)
            for pool in set(wanted.values()):
                _create_pool(client, pool)
        except httpx.HTTPError as error:
            cause = str(error).partition("\n")[0]
            raise CxreportError(
                f"The Prefect server cannot be used: {cause}. Check its address and PREFECT_API_AUTH_STRING, "
                "or unset PREFECT_API_URL to start a local one."
            ) from error
    done = subprocess.run(
        [*PREFECT, "deploy", "--all"], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    # Prefect passes over a file that it finds invalid, and that must not look like a working schedule.
    if done.returncode or "Skipping" in done.stdout:
        raise CxreportError(f"Prefect cannot deploy prefect.yaml. Mend what it says:\n{done.stdout[-2000:]}")


def _make_way(client: Any, workspace: Workspace, names: Collection[str], own_server: bool) -> None:
    """Prefect would replace another workspace's deployment of the same name, and keep a dropped one."""
    for found in client.read_deployments(flow_filter=FlowFilter(name={"like_": "cxreport-"})):
        folder = found.job_variables.get("working_dir")
        ours = own_server or folder == str(workspace.root)  # its own server moves with a workspace
        if found.name in names and not ours:
            raise CxreportError(
                f"The server's deployment '{found.name}' belongs to the workspace {folder}. Give those in "
                "prefect.yaml other names, or delete that one with `prefect deployment delete`."
            )
        if ours and found.name not in names:
            client.delete_deployment(found.id)
            say(f"Deleted the deployment '{found.name}', which prefect.yaml does not name.")


def _create_pool(client: Any, name: str) -> None:
    """Not `prefect work-pool create`, for which the server would fetch a template from the web."""
    template = ProcessWorker.get_default_base_job_template()
    with suppress(ObjectAlreadyExists):
        client.create_work_pool(WorkPoolCreate(name=name, type="process", base_job_template=template))
