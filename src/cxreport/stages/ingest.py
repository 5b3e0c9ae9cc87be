"""Reads the exports into the manifest and the image store."""

from typing import Any

import pandas as pd

from cxreport.data import store
from cxreport.data.summary import Summary
from cxreport.params import Params
from cxreport.stages import listing
from cxreport.workspace import Workspace


def run(workspace: Workspace, params: Params) -> None:
    from cxreport.data.ingest import ingest  # late, so that the readers below stay light

    ingest(
        listing.folders(workspace, params),
        params.data,
        params.pixels,
        params.limits,
        split_file=listing.split_file(workspace, params),
        private=workspace.private(""),
        out=workspace.output("ingest"),
        rejected=workspace.private("rejected.csv"),
    )


def studies(workspace: Workspace) -> pd.DataFrame:
    return _table(workspace, "studies")


def images(workspace: Workspace) -> pd.DataFrame:
    return _table(workspace, "images")


def summary(workspace: Workspace) -> dict[str, Any]:
    return Summary.load(workspace.output("ingest")).model_dump(mode="json")


def image_store(workspace: Workspace) -> store.ArrayStore:
    return store.image_store(workspace.private(""), Summary.load(workspace.output("ingest")).pixels)


def _table(workspace: Workspace, name: str) -> pd.DataFrame:
    folder = workspace.output("ingest")
    Summary.load(folder)  # it checks the format
    return pd.read_parquet(folder / f"{name}.parquet")
