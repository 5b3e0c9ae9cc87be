"""Which studies make each update. The plan of an epoch depends on the seed, never on the devices."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import batched
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from torch.utils.data import Dataset

from cxreport.data.store import ArrayStore
from cxreport.models.batching import EncodedStudy, collate_targets, pad_studies
from cxreport.models.contract import Inputs, Targets
from cxreport.models.fit_settings import FitSettings
from cxreport.text.vocabulary import Vocabulary

_BATCHES_SORTED_TOGETHER = 16  # more would pad less, and make every epoch's batches more alike


@dataclass(frozen=True)
class TrainingStudy:
    images: Sequence[str]  # keys in a store, with a frontal view first
    views: Sequence[str]
    indication: Sequence[int]
    words: Sequence[Sequence[int]]
    sections: Sequence[int]
    reference: str
    weight: float = 1.0

    @property
    def extent(self) -> tuple[int, int, int]:
        """Studies that are close in this order pad each other little."""
        return max(len(self.images), 2), len(self.words), max(map(len, self.words))

    def without_lateral(self) -> TrainingStudy:
        kept = [image for image, view in zip(self.images, self.views, strict=True) if view == "frontal"]
        return replace(self, images=kept, views=["frontal"] * len(kept))


@dataclass(frozen=True)
class TrainingData:
    training: Sequence[TrainingStudy]
    held_out: Sequence[TrainingStudy]
    vocabulary: Vocabulary
    store: ArrayStore  # frozen features, or pixels for an encoder that learns


class Batch(NamedTuple):
    inputs: Inputs  # as stored: float16 features, or uint8 pixels [B, V, H, W] for an encoder that learns
    targets: Targets
    references: list[str]
    share: float  # this process's part of the whole batch; 0 for a filler, which keeps the processes in step


class Batches(Dataset[Batch]):
    """One process's part of each of the given batches."""

    def __init__(
        self, batches: Sequence[list[TrainingStudy]], store: ArrayStore, rank: int = 0, processes: int = 1
    ) -> None:
        self._batches, self._store = batches, store
        self._own = slice(rank, None, processes)

    def __len__(self) -> int:
        return len(self._batches)

    def __getitem__(self, index: int) -> Batch:
        whole = self._batches[index]
        share = len(whole[self._own]) / len(whole)
        studies = whole[self._own] or whole[:1]
        keys = [key for study in studies for key in study.images]
        images = np.split(self._store.get(keys), np.cumsum([len(study.images) for study in studies[:-1]]))
        encoded = [
            EncodedStudy(own, study.views, study.indication)
            for own, study in zip(images, studies, strict=True)
        ]
        targets = collate_targets(
            [study.words for study in studies],
            [study.sections for study in studies],
            [study.weight for study in studies],
        )
        return Batch(pad_studies(encoded), targets, [study.reference for study in studies], share)


def plan_epoch(
    studies: Sequence[TrainingStudy], fit: FitSettings, seed: int, epoch: int
) -> list[list[TrainingStudy]]:
    """Every study once, now and then without its lateral view or its indication."""
    random = np.random.default_rng([seed, epoch])
    shown = []
    for index in random.permutation(len(studies)).tolist():
        study = studies[index]
        if random.random() < fit.drop_lateral:
            study = study.without_lateral()
        if random.random() < fit.drop_indication:
            study = replace(study, indication=())
        shown.append(study)

    pools = batched(shown, fit.batch * _BATCHES_SORTED_TOGETHER, strict=False)
    batches = [batch for pool in pools for batch in by_extent(pool, fit.batch)]
    return [batches[index] for index in random.permutation(len(batches))]


def by_extent(studies: Sequence[TrainingStudy], size: int) -> list[list[TrainingStudy]]:
    ordered = sorted(studies, key=lambda study: study.extent)
    return list(map(list, batched(ordered, size, strict=False)))


def rebalanced(studies: Sequence[TrainingStudy], abnormal: ArrayLike, weight: float) -> list[TrainingStudy]:
    """An abnormal study weighs `weight` times a normal one, and the mean weight stays 1."""
    weights = np.where(abnormal, weight, 1.0)
    weights /= weights.mean()
    return [replace(study, weight=float(own)) for study, own in zip(studies, weights, strict=True)]


def spread(studies: Sequence[TrainingStudy], most: int) -> Sequence[TrainingStudy]:
    """At most so many, taken evenly from first to last."""
    return studies[:: math.ceil(len(studies) / most)]
