"""Trains one model on the training split. Part of that split is set aside, to stop on and to choose by."""

import hashlib
import os
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from cxreport import console
from cxreport.errors import CxreportError
from cxreport.fingerprint import code_fingerprint
from cxreport.imaging.settings import PixelRecipe
from cxreport.models.encoder import ENCODER_FILE, Encoder
from cxreport.models.features import store_for
from cxreport.models.saved import SavedModel
from cxreport.params import Params
from cxreport.stages import encode, ingest, prepare
from cxreport.training.batches import TrainingData, TrainingStudy
from cxreport.workspace import Workspace


def run(workspace: Workspace, params: Params, model: str) -> None:
    from cxreport.training.trainer import train  # late: Lightning takes seconds, and `set_aside` needs none

    fit = params.models.of(model).fit
    training, held_out = _studies(workspace)
    summary = ingest.summary(workspace)
    with TemporaryDirectory() as scratch:  # each DDP process has its own
        encoder_file = encode.encoder_file(workspace)
        if fit.encoder:
            encoder_file = Path(scratch) / ENCODER_FILE
            Encoder.create(params.encoder.model_copy(update={"name": fit.encoder})).save(encoder_file)
        if fit.fine_tune:
            encoder, store = Encoder.load(encoder_file), ingest.image_store(workspace)
        else:
            keys = chain.from_iterable(study.images for study in training + held_out)
            encoder, store = None, encode.stored_features(workspace, encoder_file, keys)

        data = TrainingData(training, held_out, prepare.vocabulary(workspace), store)
        checkpoint = _checkpoint(workspace, params, model, encoder_file)
        curves = Curves(workspace.output("curves", model))
        trained = train(model, params.models, params.train, data, encoder, checkpoint, curves.log)
        if not trained:
            return

        if encoder:
            encoder_file = Path(scratch) / ENCODER_FILE
            encoder.save(encoder_file)
        SavedModel(
            name=model,
            model=trained.model,
            settings=params.models,
            vocabulary=data.vocabulary,
            text=params.text,
            pixels=PixelRecipe.model_validate(summary["pixels"]),
            synthetic=summary["synthetic"],
            encoder_file=encoder_file,
            frozen_encoder=not (fit.encoder or fit.fine_tune),
        ).save(workspace.output("train", model))
    checkpoint.unlink(missing_ok=True)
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
    texts = prepare.texts(workspace).merge(
        ingest.studies(workspace)[["study", "images", "views"]], on="study"
    )
    held_out = set_aside(texts)
    training = texts[texts["split"] == "train"].drop(held_out.index)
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
        if len(row.words)
    ]


def _checkpoint(workspace: Workspace, params: Params, model: str, encoder_file: Path) -> Path:
    """Named for all that shapes the weights, so that no other run's checkpoint is ever taken up."""
    digest = hashlib.sha256()
    for part in (
        params.models.of(model).model_dump_json(),
        params.train.model_dump_json(exclude={"checkpoint_seconds"}),
        store_for(encoder_file, ingest.image_store(workspace)).recipe,
        code_fingerprint(__name__),
    ):
        digest.update(part.encode())
    for file in (
        workspace.output("ingest") / "studies.parquet",
        *sorted(workspace.output("prepare").iterdir()),
    ):
        digest.update(file.read_bytes())
    return workspace.private("checkpoints") / f"{model}-{digest.hexdigest()[:16]}.ckpt"


class Curves:
    """DVCLive's files. Its `end` and `next_step` are never called, since they touch git and .dvc."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._live: Any = None
        self._logged = 0

    def log(self, history: Sequence[dict[str, float]]) -> None:
        if self._live is None:  # opened late, so by the first DDP process alone
            os.environ["DVC_STUDIO_OFFLINE"] = "true"
            from dvclive import Live

            self._live = Live(str(self._folder), save_dvc_exp=False, dvcyaml=None)
        for epoch in history[self._logged :]:  # after a resume, that is every epoch so far
            self._logged += 1
            self._live.step = self._logged
            for name, value in epoch.items():
                self._live.log_metric(name, value)
        self._live.make_summary()
