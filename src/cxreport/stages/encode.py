"""Runs the shared, frozen encoder over each image that it has not seen yet."""

import json
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

import numpy as np

from cxreport import console
from cxreport.data.store import ArrayStore
from cxreport.models.batching import embedding
from cxreport.models.encoder import ENCODER_FILE, Encoder
from cxreport.models.features import encode_missing, store_for
from cxreport.params import Params
from cxreport.stages import embeddings, ingest
from cxreport.workspace import Workspace


def run(workspace: Workspace, params: Params) -> None:
    folder = workspace.output("encode")
    folder.mkdir(parents=True, exist_ok=True)
    Encoder.create(params.encoder).save(encoder_file(workspace))

    studies = ingest.studies(workspace)
    keys = list(dict.fromkeys(chain.from_iterable(studies["images"])))
    store = stored_features(workspace, encoder_file(workspace), keys, params.data.workers.scheduler)
    index = {"recipe": store.recipe, "shape": store.shape, "images": len(keys)}
    (folder / "index.json").write_text(json.dumps(index, indent=2) + "\n")

    vectors = np.stack([embedding(store.get(images[:1])) for images in studies["images"]])
    embeddings.save(workspace, studies["study"], vectors)
    console.say(f"{len(keys):,} images are encoded by {params.encoder.name}.")


def encoder_file(workspace: Workspace) -> Path:
    return workspace.output("encode") / ENCODER_FILE


def feature_store(workspace: Workspace) -> ArrayStore:
    """The shared encoder's features, by image key."""
    return store_for(encoder_file(workspace), ingest.image_store(workspace))


def stored_features(
    workspace: Workspace, encoder: Path, keys: Iterable[str], scheduler: str | None = None
) -> ArrayStore:
    """Any encoder's features, by image key. Those of `keys` that are missing are computed first."""
    return encode_missing(encoder, ingest.image_store(workspace), keys, scheduler)
