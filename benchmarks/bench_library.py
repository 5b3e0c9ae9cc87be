"""The yardstick, the Python API and training. Each runs in a new process, so that its memory is its own."""

import multiprocessing
import os
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from bench_table import TRAINING, median_seconds, peak_memory, seconds

from cxreport import params
from cxreport.inference.predictor import Predictor, Study

_TRAINING_EPOCHS = 3


def yardstick():
    with _new_process() as process:
        return process.submit(_densenet_on_two_views).result()


def measure(table, workspace, bundle, inputs):
    def row(title, function, *arguments, target=None):
        with (
            table.row(title, target) as found,
            _new_process() as process,
            peak_memory(found, process.submit(os.getpid).result()),
        ):
            found.seconds = process.submit(function, *arguments).result()

    row("Python: one small study", _one_by_one, bundle, _repeated(inputs.small, inputs.few))
    row("Python: one large study", _one_by_one, bundle, [inputs.files("large")] * inputs.few)
    row("Python: one large study in JPEG 2000", _one_by_one, bundle, [inputs.files("jpeg-2000")] * 4)
    row("Python: per small study, in bulk", _in_bulk, bundle, _repeated(inputs.small, inputs.studies // 2))
    for model in ("vti", "orthogonal"):
        row(
            f"Training {model}, per study and epoch",
            _epoch,
            workspace,
            model,
            inputs.studies,
            target=TRAINING,
        )


def _new_process():
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def _repeated(studies, count):
    return list(islice(cycle(studies), count))


@torch.inference_mode()
def _densenet_on_two_views():
    import timm

    network = timm.create_model("densenet121", num_classes=0).eval()
    return median_seconds(network, [torch.rand(2, 3, 224, 224)] * 21)


def _one_by_one(bundle, studies):
    predictor = Predictor.load(bundle, "cpu")
    return median_seconds(lambda files: _draft(predictor, [files]), studies)


def _in_bulk(bundle, studies):
    predictor = Predictor.load(bundle, "cpu")
    predictor.warm_up()
    return seconds(_draft, predictor, studies) / len(studies)


def _draft(predictor, studies):
    for result in predictor.stream(map(Study, studies)):
        assert result.status == "drafted", result


def _epoch(workspace, model, count):
    """The last epoch of a short training with the workspace's settings, its held-out pass included."""
    from cxreport.stages import encode, prepare, train
    from cxreport.training.batches import TrainingData
    from cxreport.training.trainer import train as fit

    epochs = {"models": {model: {"fit": {"epochs": _TRAINING_EPOCHS}}}}
    settings = params.overlay(params.load(workspace.params_file), epochs)
    training, held_out = train._studies(workspace)
    training, held_out = training[:count], held_out[: count // 9]
    data = TrainingData(training, held_out, prepare.vocabulary(workspace), encode.feature_store(workspace))
    ends = []
    with TemporaryDirectory() as checkpoints:
        fit(
            model,
            settings.models,
            settings.train,
            data,
            None,
            Path(checkpoints),
            lambda history: ends.append(time.perf_counter()),
        )
    return (ends[-1] - ends[-2]) / len(training)
