"""The stages of dvc.yaml as a Prefect flow. In a workspace: python PATH/TO/flows/pipeline.py"""

import os
from graphlib import TopologicalSorter
from pathlib import Path

from cxreport import pipeline
from cxreport.workspace import Workspace

# With no PREFECT_API_URL, Prefect starts a server of its own for the length of the run.
os.environ.setdefault("PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS", "120")
os.environ.setdefault("PREFECT_SERVER_LOGGING_LEVEL", "CRITICAL")

from prefect import flow, task
from prefect.cache_policies import NO_CACHE


@task(task_run_name="{name}", cache_policy=NO_CACHE)  # DVC alone decides what is up to date
def stage(root: Path, name: str) -> None:
    pipeline.reproduce(Workspace(root), name)


@flow(name="cxreport-pipeline")
def run_pipeline() -> None:
    workspace = Workspace.here()
    with pipeline.one_run_at_a_time(workspace):
        for name in TopologicalSorter(pipeline.graph(workspace)).static_order():
            stage(workspace.root, name)


if __name__ == "__main__":
    run_pipeline()
