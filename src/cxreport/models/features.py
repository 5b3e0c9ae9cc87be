"""Frozen features, computed once for each image and kept in a store."""

import hashlib
from collections.abc import Iterable, Sequence
from functools import lru_cache, partial
from itertools import batched
from pathlib import Path

import numpy as np

from cxreport import console
from cxreport.data.settings import WorkerSettings
from cxreport.data.store import ArrayStore
from cxreport.data.workers import Workers
from cxreport.models.cores import across_cores
from cxreport.models.encoder import Blueprint, Encoder, best_device

SHARD = 256  # images; also the most work that a kill can lose on each worker
_GPU_BATCH = 64


def store_for(encoder_file: Path, images: ArrayStore) -> ArrayStore:
    """Other weights, or other pixels, have another store."""
    with encoder_file.open("rb") as file:
        weights = hashlib.file_digest(file, "sha256").hexdigest()
    recipe = f"features by encoder {weights} of {images.recipe}"
    return ArrayStore(images.root, recipe, Blueprint.read(encoder_file).shape, np.float16)


def encode_missing(
    encoder_file: Path, images: ArrayStore, keys: Iterable[str], scheduler: str | None = None
) -> ArrayStore:
    """Gives the encoder's store, with a row for each of `keys`."""
    features = store_for(encoder_file, images)
    missing = features.missing(keys)
    shards = batched(missing, SHARD, strict=False)
    # One local process is enough: it has the GPU, or a thread on each core.
    with (
        Workers(WorkerSettings(processes=1, scheduler=scheduler)) as workers,
        console.progress("Encoding images", len(missing)) as advance,
    ):
        for count in workers.map(partial(_encode_shard, encoder_file, images, features), shards):
            advance(count)
    return features


def _encode_shard(encoder_file: Path, images: ArrayStore, features: ArrayStore, keys: Sequence[str]) -> int:
    features.append(keys, encode_pixels(_loaded(encoder_file, features.recipe), images.get(keys)))
    return len(keys)


@lru_cache(maxsize=1)
def _loaded(encoder_file: Path, recipe: str) -> Encoder:
    """`recipe` is part of the cache's key, since a Dask worker outlives the weights in the file."""
    return Encoder.load(encoder_file).frozen_on(best_device())


def encode_pixels(encoder: Encoder, pixels: np.ndarray) -> np.ndarray:
    """uint8 [N, H, W] -> float16 [N, K, D]. A CPU gains little from a batch, so each image goes alone."""
    if encoder.mean.is_cuda:
        batches = np.split(pixels, range(_GPU_BATCH, len(pixels), _GPU_BATCH))
        return np.concatenate([encoder.features(batch) for batch in batches])
    return np.concatenate(across_cores(encoder.features, np.split(pixels, len(pixels))))
