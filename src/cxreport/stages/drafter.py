"""A trained model's drafts for studies of the workspace, from their stored features."""

from collections.abc import Sequence
from itertools import chain

from cxreport import console
from cxreport.inference.predictor import Predictor
from cxreport.models.batching import EncodedStudy, render
from cxreport.models.saved import SavedModel
from cxreport.stages import encode, ingest
from cxreport.text.encoding import encode_indication
from cxreport.workspace import Workspace

_STUDIES_AT_ONCE = 64


class Drafter:
    """It reads images and indications, and never a reference."""

    def __init__(self, workspace: Workspace, model: str) -> None:
        self._workspace = workspace
        self._saved = SavedModel.load(
            workspace.output("train", model), encoder_file=encode.encoder_file(workspace)
        )
        self._predictor = Predictor(self._saved, version="candidate")
        self._studies = ingest.studies(workspace).set_index("study")[["images", "views", "indication"]]
        self.reads_indication = self._saved.model.reads_indication

    def write(self, studies: Sequence[str], images_from: Sequence[str] | None = None) -> list[str]:
        """The raw text. `images_from` names, for each study, another whose images it is shown instead."""
        saved = self._saved
        pictured = self._studies.loc[list(studies if images_from is None else images_from)]
        store = encode.stored_features(
            self._workspace, saved.encoder_file, chain.from_iterable(pictured["images"])
        )
        rows = list(
            zip(
                pictured["images"],
                pictured["views"],
                self._studies.loc[list(studies), "indication"],
                strict=True,
            )
        )
        texts = []
        with console.progress(f"Drafting with {saved.name}", len(rows)) as advance:
            for start in range(0, len(rows), _STUDIES_AT_ONCE):
                batch = [
                    EncodedStudy(
                        store.get(keys), views, encode_indication(indication, saved.vocabulary, saved.text)
                    )
                    for keys, views, indication in rows[start : start + _STUDIES_AT_ONCE]
                ]
                texts += [render(report, saved.vocabulary) for report in self._predictor.write(batch)]
                advance(len(batch))
        return texts
