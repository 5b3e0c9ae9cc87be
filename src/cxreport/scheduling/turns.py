"""Flow runs take turns, and of those that are due only the newest does the work.

Prefect's own concurrency limits are slots in its database, which a killed run keeps for minutes, and for
good if the server dies with it. A file lock ends with its process.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import wraps
from pathlib import Path
from typing import Any

from prefect import get_client, get_run_logger
from prefect.client.schemas.filters import DeploymentFilter, FlowRunFilter
from prefect.client.schemas.sorting import FlowRunSort
from prefect.exceptions import Abort, ObjectNotFound
from prefect.runtime import deployment, flow_run
from prefect.states import Cancelled, Crashed

from cxreport import atomic, pipeline
from cxreport.workspace import Workspace

_LOOK_AGAIN_SECONDS = 30


def in_turn[**P](lock_name: str) -> Callable[[Callable[P, Any]], Callable[P, Any]]:
    """Makes a flow wait for the workspace's lock of that name, and give way to a newer run meanwhile."""

    def decorate(work: Callable[P, Any]) -> Callable[P, Any]:
        @wraps(work)
        def take_turn(*args: P.args, **kwargs: P.kwargs) -> Any:
            workspace, as_of = Workspace.here(), _picked_up()
            while not _superseded(as_of):
                try:
                    held = pipeline.lock(workspace, lock_name).acquire(timeout=_LOOK_AGAIN_SECONDS)
                except TimeoutError:
                    as_of = datetime.now(UTC)
                    continue
                with held, _noted(workspace.private(f"{lock_name}.holder")):
                    return work(*args, **kwargs)
            get_run_logger().info(_given_way().message)
            with get_client(sync_client=True) as client:
                client.set_flow_run_state(flow_run.id, _given_way(), force=True)
            raise Abort  # a flow that returned the state would end with a traceback

        return take_turn

    return decorate


def _picked_up() -> datetime:
    """Runs that fall due while this one starts up do not count, or on a tight schedule none would work."""
    with get_client(sync_client=True) as client:
        states = client.read_flow_run_states(flow_run.id)
    return min(state.timestamp for state in states if not state.is_scheduled())


def _superseded(as_of: datetime) -> bool:
    """Also cancels the other missed runs, each of which would cost a process to find out the same."""
    if not deployment.id:
        return False
    alive = {"type": {"any_": ["SCHEDULED", "PENDING", "RUNNING", "COMPLETED", "FAILED"]}}
    since = {"after_": flow_run.scheduled_start_time, "before_": as_of}
    with get_client(sync_client=True) as client:
        runs = client.read_flow_runs(
            deployment_filter=DeploymentFilter(id={"any_": [deployment.id]}),
            flow_run_filter=FlowRunFilter(state=alive, expected_start_time=since),
            sort=FlowRunSort.EXPECTED_START_TIME_DESC,
        )
        newest = max(runs, key=lambda run: (run.expected_start_time, run.id), default=None)
        for run in runs:
            if run is not newest and run.state.is_scheduled():
                client.set_flow_run_state(run.id, _given_way())
    return newest is not None and str(newest.id) != flow_run.id


def _given_way() -> Any:
    return Cancelled(name="Superseded", message="A newer run of this deployment is due, and does the work.")


@contextmanager
def _noted(holder: Path) -> Iterator[None]:
    """A note that outlives its run shows that it was killed. Prefect would call it Running for ever."""
    if holder.exists():
        with get_client(sync_client=True) as client, suppress(ObjectNotFound):
            killed = client.read_flow_run(holder.read_text())
            parts = client.read_flow_runs(
                flow_run_filter=FlowRunFilter(parent_flow_run_id={"any_": [killed.id]})
            )
            for run in (killed, *parts):
                if not run.state.is_final():
                    client.set_flow_run_state(run.id, Crashed(message="Its process was killed."), force=True)
    atomic.write_text(holder, flow_run.id)
    try:
        yield
    finally:
        holder.unlink()
