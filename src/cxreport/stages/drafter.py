"""A trained model's drafts for studies of the workspace, from their stored features."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain

import numpy as np
import pandas as pd

from cxreport import console
from cxreport.data.store import ArrayStore
from cxreport.errors import Refusal
from cxreport.imaging.radiograph import Radiograph, Tags
from cxreport.inference.draft import Draft
from cxreport.inference.predictor import Outcome, Predictor, Seen
from cxreport.inference.screen import SCREEN_FILE, Screen
from cxreport.models.classifier import CLASSIFIER_FILE, Classifier
from cxreport.models.saved import SavedModel
from cxreport.stages import encode, ingest
from cxreport.workspace import Workspace

_STUDIES_AT_ONCE = 64


class Drafter:
    """It reads images and indications, and never a reference."""

    def __init__(self, workspace: Workspace, model: str) -> None:
        shared = encode.encoder_file(workspace)
        self.predictor = Predictor(
            SavedModel.load(workspace.output("train", model), encoder_file=shared),
            Classifier.load(workspace.output("classify") / CLASSIFIER_FILE),
            Screen.load(workspace.output("screen") / SCREEN_FILE),
            shared,
        )
        self.reads_indication = self.predictor.saved.model.reads_indication
        self._workspace = workspace
        columns = ["images", "views", "indication", "age", "sex"]
        self._studies = ingest.studies(workspace).set_index("study")[columns]

    def write(self, studies: Sequence[str], images_from: Sequence[str]) -> list[Outcome]:
        """`images_from` names, for each study, the one whose images it is shown: its own, or another."""
        saved, pictured = self.predictor.saved, self._studies.loc[list(images_from)]
        shared = encode.feature_store(self._workspace)
        own = encode.stored_features(self._workspace, saved.encoder_file, chain(*pictured["images"]))
        indications = self._studies.loc[list(studies), "indication"]
        rows = list(zip(pictured["images"], pictured["views"], indications, strict=True))
        outcomes = []
        with console.progress(f"Drafting with {saved.name}", len(rows)) as advance:
            for start in range(0, len(rows), _STUDIES_AT_ONCE):
                batch = [
                    Seen(shared.get(keys), own.get(keys), list(views), indication)
                    for keys, views, indication in rows[start : start + _STUDIES_AT_ONCE]
                ]
                outcomes += self.predictor.write(batch)
                advance(len(batch))
        return outcomes

    def serve(self, studies: Sequence[str]) -> Iterator[tuple[str, Seen, Draft]]:
        """The drafts that a service would give, signals and all. A study that it would refuse is left out."""
        with console.progress(f"Serving with {self.predictor.saved.name}", len(studies)) as advance:
            for start in range(0, len(studies), _STUDIES_AT_ONCE):
                batch = list(studies[start : start + _STUDIES_AT_ONCE])
                admitted = self._admitted(self._studies.loc[batch])
                outcomes = self.predictor.write(list(admitted.values()))
                for (study, seen), outcome in zip(admitted.items(), outcomes, strict=True):
                    yield study, seen, self.predictor.draft(seen, outcome)
                advance(len(batch))

    def _admitted(self, studies: pd.DataFrame) -> dict[str, Seen]:
        pictures, shared = ingest.image_store(self._workspace), encode.feature_store(self._workspace)
        encoder = self.predictor.saved.encoder_file
        own = encode.stored_features(self._workspace, encoder, chain(*studies["images"]))
        admitted = {}
        for study, keys, _, indication, age, sex in studies.itertuples():
            tags = Tags(age=None if pd.isna(age) else age, sex=None if pd.isna(sex) else sex)
            radiographs = [Radiograph(pixels, tags, *pixels.shape) for pixels in pictures.get(keys)]
            with suppress(Refusal):
                features, views, _ = self.predictor.screen.admit(radiographs, partial(_stored, shared, keys))
                admitted[study] = Seen(features, own.get(keys), views, indication, radiographs=radiographs)
        return admitted


def _stored(store: ArrayStore, keys: Sequence[str], _pixels: np.ndarray) -> np.ndarray:
    return store.get(keys)
