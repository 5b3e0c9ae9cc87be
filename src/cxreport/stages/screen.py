"""Fits the input gate on the training studies, and tries it on the validation studies."""

import json
from collections import Counter
from functools import partial
from pathlib import Path

import pandas as pd

from cxreport import console
from cxreport.data.store import ArrayStore
from cxreport.errors import Refusal
from cxreport.inference.screen import MIRRORED, SCREEN_FILE, UNFAMILIAR, VIEWS, Screen
from cxreport.models.encoder import Encoder, best_device
from cxreport.models.features import encode_pixels
from cxreport.params import Params
from cxreport.stages import embeddings, encode, ingest
from cxreport.training.screening.fitting import Films, fit_screen
from cxreport.workspace import Workspace

_MOST_FILMS = 300  # of each view
_MOST_STUDIES = 4000


def run(workspace: Workspace, params: Params) -> None:
    studies = ingest.studies(workspace)
    training = studies.query("split == 'train'")
    images, features = ingest.image_store(workspace), encode.feature_store(workspace)

    listed = training[["images", "views"]].explode(["images", "views"])
    keys = {view: list(_some(listed[listed["views"] == view], _MOST_FILMS)["images"]) for view in VIEWS}
    films = {view: Films(images.get(some), features.get(some)) for view, some in keys.items() if some}
    with_frontal = training[training["views"].str[0] == "frontal"]
    by_patient = _some(with_frontal, _MOST_STUDIES).sort_values("fold", kind="stable")["study"]
    screen = fit_screen(
        films,
        embeddings.load(workspace).loc[by_patient].to_numpy(),
        training["age"].to_numpy(float),
        partial(encode_pixels, Encoder.load(encode.encoder_file(workspace)).frozen_on(best_device())),
        params.screen,
    )
    folder = workspace.output("screen")
    folder.mkdir(parents=True, exist_ok=True)
    screen.save(screen_file(workspace))

    counts = outcomes(screen, _some(studies.query("split == 'validation'"), _MOST_STUDIES), features)
    (folder / "validation.json").write_text(json.dumps(counts, indent=2, sort_keys=True) + "\n")
    console.say(
        f"The input gate admits {counts['admitted']:,} of {counts['studies']:,} validation studies, "
        f"and flags {counts['unfamiliar']:,} as unfamiliar."
    )


def screen_file(workspace: Workspace) -> Path:
    return workspace.output("screen") / SCREEN_FILE


def outcomes(screen: Screen, studies: pd.DataFrame, features: ArrayStore) -> Counter[str]:
    """How many are admitted, how many of those carry each warning, and how many are refused by each code."""
    counts = Counter(studies=len(studies))
    for keys in studies["images"]:
        try:
            warnings = screen.admit_encoded(features.get(keys)).warnings
            counts.update(admitted=1, unfamiliar=UNFAMILIAR in warnings, mirrored=MIRRORED in warnings)
        except Refusal as refusal:
            counts[refusal.code] += 1
    return counts


def _some(rows: pd.DataFrame, most: int) -> pd.DataFrame:
    return rows.sample(min(most, len(rows)), random_state=0)
