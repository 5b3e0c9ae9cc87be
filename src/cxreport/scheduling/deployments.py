"""Puts the workspace's prefect.yaml on a Prefect server."""

import subprocess
from contextlib import suppress
from typing import Any

import httpx
from prefect import get_client
from prefect.client.schemas.actions import WorkPoolCreate
from prefect.client.schemas.filters import DeploymentFilter, FlowFilter
from prefect.exceptions import ObjectAlreadyExists
from prefect.workers.process import ProcessWorker
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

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
    """A server of the workspace's own moves with it, so what is on it is never another's."""
    wanted = pools(workspace)
    with get_client(sync_client=True) as client:
        try:
            if not own_server:
                _refuse_to_take_over(client, workspace, list(wanted))
            for pool in set(wanted.values()):
                # Not `prefect work-pool create`, for which the server would fetch a template from the web.
                template = ProcessWorker.get_default_base_job_template()
                with suppress(ObjectAlreadyExists):
                    client.create_work_pool(
                        WorkPoolCreate(name=pool, type="process", base_job_template=template)
                    )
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


def _refuse_to_take_over(client: Any, workspace: Workspace, names: list[str]) -> None:
    """Deployments are known by name alone, so a second workspace would silently replace the first's."""
    for other in client.read_deployments(
        flow_filter=FlowFilter(name={"like_": "cxreport-"}),
        deployment_filter=DeploymentFilter(name={"any_": names}),
    ):
        folder = other.job_variables.get("working_dir")
        if folder != str(workspace.root):
            raise CxreportError(
                f"The server's deployment '{other.name}' belongs to the workspace {folder}. Give those in "
                "prefect.yaml other names, or delete that one with `prefect deployment delete`."
            )
