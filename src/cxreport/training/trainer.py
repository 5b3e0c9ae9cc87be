"""The one trainer: any model, on a CPU, a GPU or a cluster, taking up where a killed run stopped."""

import hashlib
import logging
import math
import time
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch
from lightning.fabric.plugins.environments.slurm import SLURMEnvironment
from lightning.pytorch import Callback, Trainer
from lightning.pytorch.plugins.io import TorchCheckpointIO
from lightning.pytorch.strategies import DDPStrategy
from lightning.pytorch.utilities.exceptions import SIGTERMException

from cxreport import atomic, console
from cxreport.errors import CxreportError
from cxreport.fingerprint import code_fingerprint
from cxreport.models.catalog import build_model
from cxreport.models.contract import ReportModel
from cxreport.models.encoder import Encoder, best_device
from cxreport.models.settings import ModelsSettings
from cxreport.settings import Settings
from cxreport.text.findings import ABNORMAL, FINDINGS
from cxreport.text.labeler import positives
from cxreport.training import selection
from cxreport.training.batches import TrainingData, rebalanced, spread
from cxreport.training.learner import Epoch, Learner
from cxreport.training.settings import TrainSettings

_MOST_HELD_OUT = 1_000  # each is drafted after every epoch


@dataclass(frozen=True)
class Trained:
    model: ReportModel  # on the CPU, with the chosen epoch's weights
    history: list[Epoch]
    chosen: int  # in `history`
    checkpoint: Path | None  # to be removed once the model is safely saved


def train(
    name: str,
    models: ModelsSettings,
    settings: TrainSettings,
    data: TrainingData,
    encoder: Encoder | None = None,
    checkpoints: Path | None = None,
    on_epoch: Callable[[Sequence[Epoch]], None] = lambda history: None,
) -> Trained | None:
    """Under DDP, only the first process calls `on_epoch` and gets a result.

    An `encoder` is fine-tuned in place, and `data.store` then holds pixels. If the folder `checkpoints`
    holds this very run's checkpoint, training goes on from it.
    """
    fit = models.of(name).fit
    checkpoint = (
        checkpoints and checkpoints / f"{name}-{_identity(models.of(name), settings, data, encoder)}.ckpt"
    )
    data = replace(data, held_out=spread(data.held_out, _MOST_HELD_OUT))
    if fit.rebalance != 1:
        labels = positives([study.reference for study in data.training])
        abnormal = labels[:, [FINDINGS.index(finding) for finding in ABNORMAL]].any(axis=1)
        data = replace(data, training=rebalanced(data.training, abnormal, fit.rebalance))

    torch.manual_seed(settings.seed)
    regions, width = encoder.blueprint.shape if encoder else data.store.shape
    model = build_model(name, models, data.vocabulary, width, regions)
    learner = Learner(model, encoder, data, fit, settings.seed)
    epochs = model.pretraining_epochs + fit.epochs
    batches = math.ceil(len(data.training) / fit.batch)

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="lightning")  # advice on settings that are deliberate here
        follower = _Follower(name, checkpoint, settings.checkpoint_seconds, on_epoch)
        trainer = _trainer(settings, epochs, follower)
        with console.progress(
            f"Training {name}", epochs * batches * trainer.is_global_zero
        ) as follower.advance:
            try:
                trainer.fit(learner, ckpt_path=checkpoint if checkpoint and checkpoint.exists() else None)
            except SIGTERMException as stop:  # which would end the program as a success
                raise CxreportError(f"Training {name} was stopped. Run it again to go on.") from stop
    if not trainer.is_global_zero:
        return None
    learner.load_state_dict(learner.kept)
    learner.cpu().eval()
    chosen = model.pretraining_epochs + selection.chosen(learner.standings)
    return Trained(model, learner.history, chosen, checkpoint)


def _identity(model: Settings, settings: TrainSettings, data: TrainingData, encoder: Encoder | None) -> str:
    """A digest of all that shapes the weights: settings, data, the encoder and the code."""
    digest = hashlib.sha256()
    for part in (
        model.model_dump_json(),
        settings.model_dump_json(exclude={"checkpoint_seconds"}),
        data.training,
        data.held_out,
        data.vocabulary.words,
        data.store.recipe,
        encoder and encoder.blueprint,
        code_fingerprint(__name__),
    ):
        digest.update(repr(part).encode())
    for weights in encoder.state_dict().values() if encoder else ():
        digest.update(weights.cpu().numpy().tobytes())
    return digest.hexdigest()[:16]


def _trainer(settings: TrainSettings, epochs: int, follower: Callback) -> Trainer:
    for library in ("lightning.pytorch", "lightning.fabric"):
        logging.getLogger(library).setLevel(logging.WARNING)
    accelerator = best_device() if settings.accelerator == "auto" else settings.accelerator
    if accelerator == "cuda" and (found := torch.cuda.device_count()) < settings.devices:
        raise CxreportError(
            f"Training asks for {settings.devices} GPUs on this node, and PyTorch sees {found}. "
            "Change train.devices or train.accelerator."
        )
    precision = settings.precision
    if precision == "auto" and accelerator == "cuda":
        precision = "bf16-mixed" if torch.cuda.is_bf16_supported(including_emulation=False) else "16-mixed"
    on_slurm = SLURMEnvironment.detect()
    return Trainer(
        accelerator=accelerator,
        devices=settings.devices,
        num_nodes=settings.nodes,
        strategy=DDPStrategy(broadcast_buffers=False) if settings.devices * settings.nodes > 1 else "auto",
        precision="32-true" if precision == "auto" else precision,
        max_epochs=epochs,
        callbacks=[follower],
        # Requeueing would write a checkpoint of Lightning's own, which any later run would take up.
        plugins=[_WholeCheckpoints(), *([SLURMEnvironment(auto_requeue=False)] if on_slurm else [])],
        reload_dataloaders_every_n_epochs=1,
        use_distributed_sampler=False,
        num_sanity_val_steps=0,
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
    )


class _Follower(Callback):
    """Shows progress, and writes the checkpoint now and then."""

    def __init__(
        self, name: str, checkpoint: Path | None, seconds: float, on_epoch: Callable[[Sequence[Epoch]], None]
    ) -> None:
        self._name, self._checkpoint, self._seconds, self._on_epoch = name, checkpoint, seconds, on_epoch
        self._saved = time.monotonic()
        self.advance: Callable[[int], None] = lambda steps: None

    def on_train_start(self, trainer: Trainer, learner: Any) -> None:
        if learner.history and trainer.is_global_zero:
            console.say(f"Resuming {self._name} after epoch {len(learner.history)}.")
            self.advance(trainer.global_step)

    def on_train_batch_end(self, trainer: Trainer, *_: Any) -> None:
        if trainer.is_global_zero:
            self.advance(1)

    def on_train_epoch_end(self, trainer: Trainer, learner: Any) -> None:
        learner.finish_epoch()
        last = trainer.should_stop or len(learner.history) == trainer.max_epochs
        due = trainer.strategy.broadcast(time.monotonic() - self._saved >= self._seconds)
        if self._checkpoint and due and not last:
            trainer.save_checkpoint(self._checkpoint)
            self._saved = time.monotonic()
        if trainer.is_global_zero:
            self._on_epoch(learner.history)


class _WholeCheckpoints(TorchCheckpointIO):
    """Lightning's own writes through the system's temporary folder, which is neither private nor atomic."""

    def save_checkpoint(self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None) -> None:
        with atomic.replacing(Path(path)) as scratch:
            torch.save(checkpoint, scratch)
