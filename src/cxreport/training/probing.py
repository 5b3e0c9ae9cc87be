"""Fits the classifier's linear scores by ridge regression, and scores every training study out of fold."""

import math
from collections.abc import Iterator, Sequence
from itertools import batched
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from cxreport import console
from cxreport.data.store import ArrayStore
from cxreport.models.classifier import KNOWN, VIEWS, Probe, describe
from cxreport.text.findings import Status
from cxreport.text.labeler import mentions

_SAMPLED_STUDIES = 4096  # for the components, so that memory does not grow with the archive
_COMPONENTS = 640
_PENALTIES = (0.1, 0.3, 1.0, 3.0, 10.0)  # for descriptors of length 1
_STUDIES_AT_ONCE = 256


class Examples(NamedTuple):
    images: Sequence[Sequence[str]]  # each study's keys in the feature store
    views: Sequence[Sequence[str]]
    labels: np.ndarray  # [N, 3, F] bool: there, on the left, on the right
    folds: np.ndarray  # [N]; all of a patient's studies are in one


def labels_of(report: str) -> np.ndarray:
    """[3, F]. A hedged finding counts as there."""
    labels = np.zeros((3, len(KNOWN)), bool)
    for mention in mentions(report):
        if mention.status is not Status.ABSENT:
            sides = [True, mention.side in ("left", "bilateral"), mention.side in ("right", "bilateral")]
            labels[:, KNOWN.index(mention.finding)] |= sides
    return labels


def fit_probe(examples: Examples, store: ArrayStore) -> tuple[Probe, np.ndarray]:
    """Also gives each study's scores, [N, view, 3, F], from a probe that never saw its patient."""
    regions, width = store.shape
    descriptor = sum(block.shape[-1] for block in describe(torch.zeros(1, regions, width)))
    targets = torch.from_numpy(examples.labels).flatten(1).float()
    probe = Probe(
        np.zeros((len(VIEWS), descriptor, targets.shape[1]), np.float32),
        np.zeros((len(VIEWS), targets.shape[1]), np.float32),
        np.zeros((len(VIEWS), regions, width), np.float32),
    )
    scores = np.zeros((len(targets), len(VIEWS), targets.shape[1]), np.float32)
    for index, kind in enumerate(VIEWS):
        keys = [
            [key for key, view in zip(images, views, strict=True) if view == kind]
            for images, views in zip(examples.images, examples.views, strict=True)
        ]
        rows = np.flatnonzero([len(own) for own in keys])
        if len(set(examples.folds[rows])) < 2:
            continue
        wanted = targets[rows.tolist()]
        parts = _fit_view(kind, [keys[row] for row in rows], wanted, examples.folds[rows], store)
        probe.weights[index], probe.bias[index], probe.typical[index], scores[rows, index] = parts
    return probe, scores.reshape(len(targets), len(VIEWS), 3, -1)


def _fit_view(
    kind: str, keys: Sequence[Sequence[str]], targets: Tensor, folds: np.ndarray, store: ArrayStore
) -> tuple[Tensor, Tensor, np.ndarray, Tensor]:
    """The probe's weights, bias and typical features for one kind of view, and the out-of-fold scores."""
    sample = keys[:: math.ceil(len(keys) / _SAMPLED_STUDIES)]
    sampled_blocks = [torch.cat(chunks) for chunks in zip(*_described(sample, store), strict=True)]
    centre, projection = _components(sampled_blocks)
    count = math.ceil(len(keys) / _STUDIES_AT_ONCE)
    chunks = console.track(_described(keys, store), f"Reading {kind} views", count)
    inputs = torch.cat([(torch.cat(blocks, 1) - centre) @ projection for blocks in chunks])
    weights, scores = _ridge(inputs, targets, folds)
    typical = store.get([own[0] for own in sample[:_STUDIES_AT_ONCE]]).mean(0, dtype=np.float32)
    return projection @ weights, -centre @ projection @ weights, typical, scores


def _described(keys: Sequence[Sequence[str]], store: ArrayStore) -> Iterator[list[Tensor]]:
    """The blocks of some studies at a time. A study with several images has their mean."""
    for part in batched(keys, _STUDIES_AT_ONCE, strict=False):
        blocks = describe(torch.from_numpy(store.get([key for own in part for key in own])).float())
        lengths = torch.tensor([len(own) for own in part])
        yield [torch.segment_reduce(block, "mean", lengths=lengths) for block in blocks]


def _components(blocks: list[Tensor]) -> tuple[Tensor, Tensor]:
    """The centre [W] and the projection [W, components]. Every block weighs the same, whatever its width."""
    spreads = [block.std(0) + 1e-3 * block.std() + 1e-9 for block in blocks]
    scale = torch.cat([1 / spread / (len(blocks) * len(spread)) ** 0.5 for spread in spreads])
    sample = torch.cat(blocks, 1)
    centre = sample.mean(0)
    rank = min(_COMPONENTS, *sample.shape)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        _, _, directions = torch.svd_lowrank((sample - centre) * scale, rank, niter=1)
    return centre, scale[:, None] * directions


def _ridge(inputs: Tensor, targets: Tensor, folds: np.ndarray) -> tuple[Tensor, Tensor]:
    """The weights, and the out-of-fold scores, at the penalty that predicts best out of fold.

    Scores leave out the mean: a fold with more positives leaves fewer to the others, and would score lower.
    """

    def fitted(rows: np.ndarray) -> Tensor:
        """[penalty, components, targets]."""
        seen = (inputs[rows] - inputs[rows].mean(0)).double()
        variances, axes = torch.linalg.eigh(seen.T @ seen)
        shrunk = 1 / (variances + torch.tensor(_PENALTIES)[:, None])
        return (axes @ (shrunk[..., None] * (axes.T @ (seen.T @ targets[rows].double())))).float()

    scores = torch.zeros(len(_PENALTIES), *targets.shape)
    for fold in np.unique(folds):
        scores[:, folds == fold] = inputs[folds == fold] @ fitted(folds != fold)
    best = int((scores - (targets - targets.mean(0))).square().sum((1, 2)).argmin())
    return fitted(np.ones(len(folds), bool))[best], scores[best]
