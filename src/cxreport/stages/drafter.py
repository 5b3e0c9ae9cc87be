"""A trained model's drafts for studies of the workspace, from their stored features."""

from collections.abc import Sequence
from itertools import chain

from cxreport import console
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
        self._studies = ingest.studies(workspace).set_index("study")[["images", "views", "indication"]]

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
