"""Writes the controls that no model has a part in, once for all the models."""

import pandas as pd

from cxreport.evaluation import controls
from cxreport.params import Params
from cxreport.stages import prepare
from cxreport.workspace import Workspace

NAMES = ["constant", "constant_clinical", "random", "retrieval"]


def run(workspace: Workspace, params: Params) -> None:
    from cxreport.stages import encode  # late, so that the reader below stays light

    texts = prepare.texts(workspace)
    vectors = encode.embeddings(workspace)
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
    from cxreport.stages import ingest

    texts = pd.read_parquet(workspace.output("controls") / "controls.parquet")
    studies = texts.merge(ingest.studies(workspace).drop(columns="split"), on="study", validate="1:1")
    return {str(split): part for split, part in studies.groupby("split", sort=False)}
