"""The drift check as a Prefect flow."""

from cxreport import params  # before Prefect, whose telemetry it turns off
from cxreport.monitoring.watch import Round, watch
from cxreport.workspace import Workspace

# isort: split
from prefect import flow, task
from prefect.deployments import run_deployment
from prefect.states import Completed, State

from cxreport.scheduling import artifacts
from cxreport.scheduling.tasks import RETRIED
from cxreport.scheduling.turns import in_turn


@task(**RETRIED)
def check() -> Round:
    workspace = Workspace.here()
    return watch(workspace, params.load(workspace.params_file).monitor)


@flow(name="cxreport-monitor")
@in_turn("monitor-flow.lock")
def monitor(on_drift: str = "") -> State:
    """Checks the latest studies and sends alerts. New drift opens a review, and starts `on_drift`."""
    found = check()
    artifacts.checked(found)
    if found.drift_opened:
        artifacts.review(found)
        if on_drift:
            run_deployment(on_drift, timeout=0, as_subflow=False)
    return Completed(name=found.verdict.status.title().replace("_", ""))
