"""A stage of dvc.yaml as a Prefect task."""

from typing import Any

from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect.runtime import deployment

from cxreport import pipeline
from cxreport.errors import CxreportError
from cxreport.workspace import Workspace


class InvalidData(CxreportError):
    """The same data would fail the same checks, so this is never retried."""


def _worth_retrying(_task: Any, _run: Any, state: Any) -> bool:
    """Only when unattended: someone at a terminal would rather see the error at once."""
    return bool(deployment.id) and not isinstance(state.result(raise_on_failure=False), InvalidData)


# The waits are for a blip, and for a drive or a database that is being restarted.
RETRIED: dict[str, Any] = {
    "retries": 2,
    "retry_delay_seconds": [5, 300],
    "retry_condition_fn": _worth_retrying,
    "cache_policy": NO_CACHE,  # Prefect would go by the parameters, which stay the same as the data changes
}


def bring_up_to_date(*targets: str) -> None:
    """Runs what the targets need, a task for each stage. With no target, that is all after the scan."""
    workspace = Workspace.here()
    with pipeline.one_run_at_a_time(workspace):
        for name in pipeline.due(workspace, *targets):
            stage(name)


@task(task_run_name="{name}", **RETRIED)
def stage(name: str) -> None:
    """The stage's own output can name a patient's file, so it goes to the terminal and not to Prefect."""
    if not pipeline.dvc(Workspace.here(), "repro", "--single-item", name):
        return
    reason = "The reason is in the output of the worker."
    if name == "validate":
        raise InvalidData(f"Validation failed, so nothing is trained. {reason} See reports/validation.html.")
    raise CxreportError(f"The stage {name} failed. {reason} Finished stages are kept for the next run.")
