"""The stages of dvc.yaml as Prefect flows. `python flows/pipeline.py` runs them all, and needs no server."""

import os
import sys

from cxreport import pipeline  # before Prefect, whose telemetry it turns off
from cxreport.errors import CxreportError
from cxreport.workspace import Workspace

# With no PREFECT_API_URL, Prefect starts a server of its own for the length of the run.
os.environ.setdefault("PREFECT_SERVER_EPHEMERAL_ENABLED", "true")
os.environ.setdefault("PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS", "120")
os.environ.setdefault("PREFECT_SERVER_LOGGING_LEVEL", "CRITICAL")

from prefect import flow
from prefect.states import Completed, State

from cxreport.scheduling import artifacts
from cxreport.scheduling.tasks import bring_up_to_date
from cxreport.scheduling.turns import in_turn


@flow(name="cxreport-ingestion")
def ingestion() -> None:
    bring_up_to_date("scan", "ingest", "drafted")
    artifacts.ingested(Workspace.here())


@flow(name="cxreport-validation")
def validation() -> None:
    bring_up_to_date("validate")
    artifacts.validated(Workspace.here())


@flow(name="cxreport-training", flow_run_name="{model}")
def training(model: str) -> None:
    bring_up_to_date(f"train@{model}")


@flow(name="cxreport-evaluation")
def evaluation() -> None:
    """Scores and packages the models, and offers them to the gate."""
    bring_up_to_date()
    artifacts.judged(Workspace.here())


@flow(name="cxreport-ingest")
@in_turn(pipeline.RUN_LOCK)
def ingest() -> None:
    """Reads what is new in the export, and validates it."""
    ingestion()
    validation()


@flow(name="cxreport-retrain")
@in_turn(pipeline.RUN_LOCK)
def retrain() -> State | None:
    """Runs the whole pipeline, if data, settings or code have changed. Only the gate promotes."""
    ingestion()
    validation()
    if not pipeline.outdated(Workspace.here()):
        return Completed(name="Skipped", message="Nothing has changed since the last training.")
    for model in pipeline.models(Workspace.here()):
        training(model)
    evaluation()
    return None


if __name__ == "__main__":
    try:
        Workspace.here()
        retrain()
    except CxreportError as error:
        sys.exit(f"Error: {error}")
