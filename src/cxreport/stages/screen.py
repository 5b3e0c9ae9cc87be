"""Fits the input gate on the training studies."""

from pathlib import Path

from cxreport.inference.screen import SCREEN_FILE
from cxreport.params import Params
from cxreport.stages import encode, ingest
from cxreport.training.screening import fit_screen
from cxreport.workspace import Workspace


def run(workspace: Workspace, params: Params) -> None:
    studies = ingest.studies(workspace).query("split == 'train'").sort_values("fold", kind="stable")
    looks = encode.embeddings(workspace).loc[studies["study"]].to_numpy()
    workspace.output("screen").mkdir(parents=True, exist_ok=True)
    fit_screen(looks, studies["age"].to_numpy(float), params.screen).save(screen_file(workspace))


def screen_file(workspace: Workspace) -> Path:
    return workspace.output("screen") / SCREEN_FILE
