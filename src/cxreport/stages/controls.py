"""Writes the controls that no model has a part in, once for all the models."""

import json

import pandas as pd

from cxreport.errors import CxreportError
from cxreport.evaluation import controls
from cxreport.params import Params
from cxreport.stages import embeddings, ingest, prepare
from cxreport.workspace import Workspace

NAMES = ["constant", "constant_clinical", "random", "retrieval"]


def run(workspace: Workspace, params: Params) -> None:
    texts = _without_drafted(prepare.texts(workspace), workspace)
    vectors = embeddings.load(workspace)
    train = texts[texts["split"] == "train"]
    reports, train_vectors = list(train["reference"]), vectors.loc[train["study"]].to_numpy("float32")
    constants = controls.constants(reports, params.text.tokens, params.evaluate.uncertain_is_present)

    parts = []
    for split in ("validation", "test") if params.evaluate.test else ("validation",):
        part = texts.loc[texts["split"] == split, ["study", "split", "reference"]]
        if len(part):
            nearest = controls.nearest(train_vectors, vectors.loc[part["study"]].to_numpy("float32"))
            random = controls.random_reports(reports, len(part))
            parts.append(part.assign(**constants, random=random, retrieval=[reports[row] for row in nearest]))
    folder = workspace.output("controls")
    folder.mkdir(parents=True, exist_ok=True)
    pd.concat(parts).to_parquet(folder / "controls.parquet", index=False)


def splits(workspace: Workspace) -> dict[str, pd.DataFrame]:
    """The studies to score, validation first: manifest rows with `reference` and each of NAMES."""
    texts = pd.read_parquet(workspace.output("controls") / "controls.parquet")
    studies = texts.merge(ingest.studies(workspace).drop(columns="split"), on="study", validate="1:1")
    return {str(split): part for split, part in studies.groupby("split", sort=False)}


def _without_drafted(texts: pd.DataFrame, workspace: Workspace) -> pd.DataFrame:
    """They are left out, and not moved to training: a held-out patient stays held out."""
    drafted = json.loads((workspace.output("drafted") / "studies.json").read_bytes())
    kept = texts[~texts["study"].isin(drafted)]
    if not (kept["split"] == "validation").any():
        raise CxreportError(
            "Every validation report began as a draft of this service, so none can judge a model. "
            "Add studies that were reported without a draft to the export."
        )
    return kept
