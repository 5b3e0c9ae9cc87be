"""Trains one model on the training split. A network has part of it set aside, to stop on and to choose by."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from cxreport import atomic, console
from cxreport.errors import CxreportError
from cxreport.imaging.settings import PixelRecipe
from cxreport.models.grounded import NAME as GROUNDED
from cxreport.models.saved import SavedModel
from cxreport.params import Params
from cxreport.stages import embeddings, encode, ingest, prepare
from cxreport.training.batches import TrainingData, TrainingStudy
from cxreport.training.wording import Report, fit_grounded
from cxreport.workspace import Workspace


def run(workspace: Workspace, params: Params, model: str) -> None:
    if model == GROUNDED:
        _fit_grounded(workspace, params)
    else:
        _train_network(workspace, params, model)


def _fit_grounded(workspace: Workspace, params: Params) -> None:
    """It is solved in closed form, so it has nothing to stop early, to resume or to draw a curve of."""
    rows = prepare.split(workspace, "train")
    summary, vocabulary = ingest.summary(workspace), prepare.vocabulary(workspace)
    reports = list(map(Report.of, rows["patient"], _as_studies(rows), strict=True))
    vectors = embeddings.load(workspace).loc[rows["study"]].to_numpy()
    model = fit_grounded(reports, vectors, vocabulary, params.models.grounded)
    SavedModel(
        name=GROUNDED,
        model=model,
        settings=params.models,
        vocabulary=vocabulary,
        text=params.text,
        pixels=PixelRecipe.model_validate(summary["pixels"]),
        synthetic=summary["synthetic"],
        encoder_file=encode.encoder_file(workspace),
        frozen_encoder=True,
    ).save(workspace.output("train", GROUNDED))
    facts = {"sentences": len(model.sentences), "n_grams": len(model.worth)}
    atomic.write_text(workspace.output("curves", GROUNDED) / "metrics.json", json.dumps(facts))
    console.say(
        f"Fitted grounded on {len(rows):,} studies. It composes from {len(model.sentences):,} sentences."
    )


def _train_network(workspace: Workspace, params: Params, model: str) -> None:
    from cxreport.training.job import Job  # late: Lightning takes seconds

    training, held_out = _studies(workspace)
    summary = ingest.summary(workspace)
    pixels = PixelRecipe.model_validate(summary["pixels"])
    job = Job(model, params.models, params.train, params.encoder, params.text, pixels, summary["synthetic"])
    trained = job.run(
        TrainingData(training, held_out, prepare.vocabulary(workspace), ingest.image_store(workspace)),
        encode.encoder_file(workspace),
        workspace.output("train", model),
        workspace.private("checkpoints"),
        _Curves(workspace.output("curves", model)).log,
    )
    if trained:
        score = trained.history[trained.chosen]["held_out/clinical_score"]
        console.say(
            f"Trained {model} on {len(training):,} studies, and kept epoch {trained.chosen + 1} of "
            f"{len(trained.history)}. Its clinical score on the studies set aside is {score:.3f}."
        )


def set_aside(texts: pd.DataFrame) -> pd.DataFrame:
    """The rows of the training split that no model learns from: those of its first fold, a tenth of it."""
    training = texts[texts["split"] == "train"]
    if training["fold"].nunique() < 2:
        raise CxreportError(
            f"The {len(training)} training studies come from too few patients to set some aside for "
            "stopping. Add more studies."
        )
    return training[training["fold"] == training["fold"].min()]


def _studies(workspace: Workspace) -> tuple[list[TrainingStudy], list[TrainingStudy]]:
    rows = prepare.split(workspace, "train")
    held_out = set_aside(rows)
    training = rows.drop(held_out.index)
    return _as_studies(training), _as_studies(held_out)


def _as_studies(rows: pd.DataFrame) -> list[TrainingStudy]:
    return [
        TrainingStudy(
            images=list(row.images),
            views=list(row.views),
            indication=row.indication.tolist(),
            words=[sentence.tolist() for sentence in row.words],
            sections=row.sections.tolist(),
            reference=row.reference,
        )
        for row in rows.itertuples()
    ]


class _Curves:
    """DVCLive's files. Its `end` and `next_step` are never called, since they touch git and .dvc."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._live: Any = None
        self._logged = 0

    def log(self, history: Sequence[dict[str, float]]) -> None:
        if self._live is None:  # opened late, so by the first DDP process alone
            os.environ["DVC_STUDIO_OFFLINE"] = "true"
            from dvclive.live import Live

            self._live = Live(str(self._folder), save_dvc_exp=False, dvcyaml=None)
        for epoch in history[self._logged :]:  # after a resume, that is every epoch so far
            self._logged += 1
            self._live.step = self._logged
            for name, value in epoch.items():
                self._live.log_metric(name, value)
            self._live.make_summary()
