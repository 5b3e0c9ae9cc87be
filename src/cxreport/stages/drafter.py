"""A trained model's drafts for studies of the workspace, from their stored features."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import batched, chain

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

_STUDIES_AT_ONCE = 32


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
        self._pictures, self._shared = ingest.image_store(workspace), encode.feature_store(workspace)
        columns = ["images", "views", "indication", "age", "sex"]
        self._studies = ingest.studies(workspace).set_index("study")[columns]
        # By the study whose images were shown, the views that they were taken for, and the indication.
        self._outcomes: dict[tuple[str, tuple[str, ...], str], Outcome] = {}

    def write(self, studies: Sequence[str], images_from: Sequence[str]) -> list[Outcome]:
        """`images_from` names, for each study, the one whose images it is shown: its own, or another."""
        pictured = self._studies.loc[list(images_from)]
        own = self._own_features(pictured)
        indications = self._studies.loc[list(studies), "indication"]
        rows = zip(images_from, pictured["images"], pictured["views"], indications, strict=True)
        outcomes = []
        with console.progress(f"Drafting with {self.predictor.saved.name}", len(studies)) as advance:
            for batch in batched(rows, _STUDIES_AT_ONCE, strict=False):
                outcomes += self._once(
                    [
                        (study, Seen(self._shared.get(keys), own.get(keys), list(views), indication))
                        for study, keys, views, indication in batch
                    ]
                )
                advance(len(batch))
        return outcomes

    def serve(self, studies: Sequence[str]) -> Iterator[tuple[str, Seen, Draft]]:
        """The drafts that a service would give, signals and all. A study that it would refuse is left out."""
        own = self._own_features(self._studies.loc[list(studies)])
        with console.progress(f"Serving with {self.predictor.saved.name}", len(studies)) as advance:
            for batch in batched(studies, _STUDIES_AT_ONCE, strict=False):
                admitted = list(self._admitted(self._studies.loc[list(batch)], own))
                for (study, seen), outcome in zip(admitted, self._once(admitted), strict=True):
                    yield study, seen, self.predictor.draft(seen, outcome)
                advance(len(batch))

    def _once(self, shown: Sequence[tuple[str, Seen]]) -> list[Outcome]:
        """Drafts only what is new, so a study that has been scored is not drafted again to be served."""
        cases = [(study, tuple(seen.views), seen.indication * self.reads_indication) for study, seen in shown]
        new = {case: seen for case, (_, seen) in zip(cases, shown, strict=True) if case not in self._outcomes}
        self._outcomes.update(zip(new, self.predictor.write(list(new.values())), strict=True))
        return [self._outcomes[case] for case in cases]

    def _own_features(self, studies: pd.DataFrame) -> ArrayStore:
        encoder = self.predictor.saved.encoder_file
        return encode.stored_features(self._workspace, encoder, chain(*studies["images"]))

    def _admitted(self, studies: pd.DataFrame, own: ArrayStore) -> Iterator[tuple[str, Seen]]:
        for study, keys, _, indication, age, sex in studies.itertuples():
            tags = Tags(age=None if pd.isna(age) else age, sex=None if pd.isna(sex) else sex)
            radiographs = [Radiograph(pixels, tags, *pixels.shape) for pixels in self._pictures.get(keys)]
            with suppress(Refusal):
                features, views, _ = self.predictor.screen.admit(radiographs, partial(self._stored, keys))
                yield study, Seen(features, own.get(keys), views, indication, radiographs=radiographs)

    def _stored(self, keys: Sequence[str], _pixels: np.ndarray) -> np.ndarray:
        return self._shared.get(keys)
