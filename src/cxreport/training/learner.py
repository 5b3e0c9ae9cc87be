"""Any report model as a Lightning module: its updates, and its score after each epoch."""

import math
from collections import defaultdict
from typing import Any

import numpy as np
import torch
from lightning.pytorch import LightningModule
from torch import Tensor, distributed
from torch.utils.data import DataLoader

from cxreport.errors import CxreportError
from cxreport.evaluation.clinical import micro_f1
from cxreport.models.batching import render
from cxreport.models.contract import Corpus, Inputs, ReportModel
from cxreport.models.encoder import Encoder
from cxreport.models.fit_settings import FitSettings
from cxreport.text.labeler import positives
from cxreport.training import selection
from cxreport.training.augment import augment
from cxreport.training.batches import (
    Batch,
    Batches,
    TrainingData,
    TrainingStudy,
    by_extent,
    plan_epoch,
    spread,
)

Epoch = dict[str, float]  # such as "train/loss" and "held_out/clinical_score"; "pretrain/" comes before both

_SAMPLED_IMAGES = 256
_GRADIENT_NORM = 5.0
_GPU_LOADERS = 4


class Learner(LightningModule):
    """Every epoch is seeded by its number, so a run can go on from the end of any epoch as if unbroken."""

    def __init__(
        self, model: ReportModel, encoder: Encoder | None, data: TrainingData, fit: FitSettings, seed: int
    ) -> None:
        super().__init__()
        self.model, self.encoder, self.data, self.fit, self.seed = model, encoder, data, fit, seed
        self.history: list[Epoch] = []
        self.kept: dict[str, Tensor] = {}  # the weights of the phase's chosen epoch
        self._sums: dict[str, Any] = defaultdict(float)
        self._texts: list[tuple[str, str]] = []  # reference, draft

    @property
    def pretraining(self) -> bool:
        return len(self.history) < self.model.pretraining_epochs

    @property
    def standings(self) -> list[selection.Standing]:
        """The finished epochs of the phase that the last one belongs to."""
        if len(self.history) <= self.model.pretraining_epochs:
            return [selection.Standing(epoch["pretrain/held_out/recall"], 0) for epoch in self.history]
        return [
            selection.Standing(epoch["held_out/clinical_score"], epoch["held_out/loss"])
            for epoch in self.history[self.model.pretraining_epochs :]
        ]

    def setup(self, stage: str) -> None:
        studies = self.data.training
        sample = self.data.store.get(
            [key for study in spread(studies, _SAMPLED_IMAGES // 2) for key in study.images]
        )
        if self.encoder:
            self.encoder.to(self.trainer.strategy.root_device).unfreeze(self.fit.fine_tune)
            parts = np.array_split(sample, math.ceil(len(sample) / 16))
            sample = np.concatenate([self.encoder.features(part) for part in parts])
        reports = [study.words for study in studies]
        self.model.prepare(Corpus(reports, self.data.vocabulary.words, torch.from_numpy(sample).float()))

    def configure_optimizers(self) -> torch.optim.Optimizer:
        groups = [{"params": list(self.model.parameters()), "peak": self.fit.learning_rate}]
        if self.encoder:
            learning = [parameter for parameter in self.encoder.parameters() if parameter.requires_grad]
            groups.append({"params": learning, "peak": self.fit.encoder_learning_rate})
        # The fused step would unscale float16 gradients itself, after they have been clipped.
        fused = self.trainer.precision != "16-mixed"
        return torch.optim.AdamW(groups, weight_decay=self.fit.weight_decay, fused=fused)

    def train_dataloader(self) -> DataLoader[Batch]:
        return self._loader(plan_epoch(self.data.training, self.fit, self.seed, len(self.history)))

    def val_dataloader(self) -> DataLoader[Batch]:
        return self._loader(by_extent(self.data.held_out, self.fit.batch))

    def on_train_epoch_start(self) -> None:
        # The encoder stays in evaluation mode. Batch statistics would tie a study to its neighbours.
        self.model.train()
        self._reseed(len(self.history) + 1)

    def training_step(self, batch: Batch, index: int) -> Tensor:
        epoch = len(self.history) - self.model.pretraining_epochs + index / self.trainer.num_training_batches
        decays = self.fit.schedule == "cosine" and not self.pretraining
        for group in self.trainer.optimizers[0].param_groups:
            group["lr"] = group["peak"] * (
                math.cos(epoch / self.fit.epochs * math.pi / 2) ** 2 if decays else 1
            )
        terms = self._terms("train", self._inputs(batch), batch, epoch)
        # DDP averages over the processes, whose parts of a batch can differ in size.
        return terms["loss"] * batch.share * self.trainer.world_size

    def on_before_optimizer_step(self, optimizer: torch.optim.Optimizer) -> None:
        torch.nn.utils.clip_grad_norm_(self.parameters(), _GRADIENT_NORM)

    def on_validation_epoch_start(self) -> None:
        self._reseed(0)  # the same noise every time, so that epochs differ by their weights alone

    def validation_step(self, batch: Batch, index: int) -> None:
        inputs = self._inputs(batch)
        self._terms("held_out", inputs, batch, len(self.history) - self.model.pretraining_epochs + 1)
        if batch.share and not self.pretraining:
            drafts = (render(written, self.data.vocabulary) for written in self.model.write(inputs))
            self._texts += zip(batch.references, drafts, strict=True)

    def finish_epoch(self) -> None:
        self.history.append(self._summary())
        standings = self.standings
        if selection.chosen(standings) == len(standings) - 1:
            self.kept = {name: tensor.to("cpu", copy=True) for name, tensor in self.state_dict().items()}
        if len(self.history) == self.model.pretraining_epochs:
            self.load_state_dict(self.kept)
            self.trainer.optimizers[0].state.clear()
        elif not self.pretraining and selection.epochs_without_gain(standings) >= self.fit.patience:
            self.trainer.should_stop = True

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint.update(history=self.history, kept=self.kept)

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.history, self.kept = checkpoint["history"], checkpoint["kept"]

    def _loader(self, batches: list[list[TrainingStudy]]) -> DataLoader[Batch]:
        on_gpu = self.device.type == "cuda"
        return DataLoader(
            Batches(batches, self.data.store, self.global_rank, self.trainer.world_size),
            batch_size=None,
            num_workers=_GPU_LOADERS if on_gpu else 0,
            # Loaders start anew each epoch, and any other way of starting them imports torch again.
            multiprocessing_context="fork" if on_gpu else None,
            pin_memory=on_gpu,
            generator=torch.Generator(),  # or the loader would draw from the model's random numbers
        )

    def _reseed(self, stream: int) -> None:
        torch.manual_seed(np.random.SeedSequence([self.seed, stream, self.global_rank]).generate_state(1)[0])

    def _inputs(self, batch: Batch) -> Inputs:
        stored, views, indication = batch.inputs
        if not self.encoder:
            return Inputs(stored.float(), views, indication)
        pixels = stored[views > 0]
        encoded = self.encoder(augment(pixels) if self.model.training else pixels)
        features = encoded.new_zeros(*views.shape, *encoded.shape[1:])
        features[views > 0] = encoded
        return Inputs(features, views, indication)

    def _terms(self, part: str, inputs: Inputs, batch: Batch, epoch: float) -> dict[str, Tensor]:
        if self.pretraining:
            terms = self.model.pretraining_loss(inputs, batch.targets)
        else:
            terms = self.model.loss(inputs, batch.targets, epoch)
        if not terms["loss"].isfinite():
            raise CxreportError(self._diagnosis(inputs, terms))
        for name, value in terms.items() if batch.share else ():
            studies = 1 if name in ("recalled", "wanted") else len(batch.references)  # counts, not means
            self._sums[f"{part}/{name}"] += value.detach().float() * studies
        return terms

    def _summary(self) -> Epoch:
        """The epoch's means over all processes. Each process gets the same."""
        own = ({name: float(total) for name, total in self._sums.items()}, self._texts)
        self._sums, self._texts = defaultdict(float), []
        parts = [own] * self.trainer.world_size
        if len(parts) > 1:
            distributed.all_gather_object(parts, own)

        studies = {"train": len(self.data.training), "held_out": len(self.data.held_out)}
        epoch = {
            name: sum(sums.get(name, 0) for sums, _ in parts) / studies[name.partition("/")[0]]
            for name in parts[0][0]
        }
        if self.pretraining:
            for part in studies:
                recalled, wanted = epoch.pop(f"{part}/recalled"), epoch.pop(f"{part}/wanted")
                epoch[f"{part}/recall"] = recalled / wanted if wanted else 0.0
            return {f"pretrain/{name}": value for name, value in epoch.items()}
        references, drafts = zip(*(pair for _, texts in parts for pair in texts), strict=True)
        epoch["held_out/clinical_score"] = float(micro_f1(positives(references), positives(drafts)))
        epoch["held_out/distinct_reports"] = len(set(drafts))
        return epoch

    def _diagnosis(self, inputs: Inputs, terms: dict[str, Tensor]) -> str:
        if not self.encoder and not inputs.features.isfinite().all():
            cause = f"Stored image features are not finite. Delete {self.data.store.folder} to rebuild them."
        elif self.trainer.precision == "16-mixed":
            cause = "float16 has overflowed. Set train.precision to bf16-mixed or 32-true."
        else:
            cause = "The weights have diverged. Lower this model's fit.learning_rate."
        names = ", ".join(name for name, value in terms.items() if not value.isfinite())
        return f"Training stopped in epoch {len(self.history) + 1}. Not finite: {names}. {cause}"
