"""The one way from images to a draft, behind the Python API, the command line, evaluation and TorchServe."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Self

import numpy as np
import torch

from cxreport.errors import Refusal
from cxreport.imaging.radiograph import Radiograph, View
from cxreport.imaging.views import view_of
from cxreport.inference.bundle import Bundle
from cxreport.inference.draft import Draft, Image, ModelName, Refused, Section, Sentence, report_text
from cxreport.inference.explanations import explain
from cxreport.inference.study import Study as Study
from cxreport.inference.study import read_study
from cxreport.models.batching import EncodedStudy, collate_inputs, collate_targets
from cxreport.models.contract import FINDINGS, IMPRESSION, Written
from cxreport.models.saved import SavedModel
from cxreport.settings import Limits
from cxreport.text.encoding import encode_indication
from cxreport.text.tokens import detokenize

SYNTHETIC = "This model was trained on synthetic phantoms. Its drafts say nothing about a real patient."

_SECTIONS: dict[int, Section] = {FINDINGS: "findings", IMPRESSION: "impression"}
_STUDIES_AT_ONCE = 16
_IMAGES_AT_ONCE = 8


@dataclass(frozen=True)
class _Seen:
    """A study that was read and encoded."""

    study: Study
    radiographs: list[Radiograph]
    encoded: EncodedStudy


class Predictor:
    def __init__(self, saved: SavedModel, version: str, limits: Limits | None = None) -> None:
        self.saved = saved
        self.model_name = ModelName(name=saved.name, version=version)
        self.limits = limits or Limits()

    @classmethod
    def load(cls, folder: Path | str, device: str | None = None, limits: Limits | None = None) -> Self:
        """Loads a bundle, on a GPU if there is one and `device` names no other."""
        bundle = Bundle.open(Path(folder)).verify()
        return cls(SavedModel.load(bundle.folder, device), bundle.version, limits)

    def predict(self, studies: Iterable[Study]) -> list[Draft | Refused]:
        """One result for each study, in order. A bad study is refused alone."""
        return list(self.stream(studies))

    def stream(self, studies: Iterable[Study]) -> Iterator[Draft | Refused]:
        """Like `predict`, but holds only a few studies at a time."""
        waiting = iter(studies)
        while batch := list(islice(waiting, _STUDIES_AT_ONCE)):
            seen = [self._see(study) for study in batch]
            reports = iter(self.write([one.encoded for one in seen if isinstance(one, _Seen)]))
            for one in seen:
                yield self._draft(one, next(reports)) if isinstance(one, _Seen) else one

    @torch.inference_mode()
    def write(self, studies: Sequence[EncodedStudy]) -> list[list[Written]]:
        """The model's raw text for studies that are already encoded."""
        return self.saved.model.write(collate_inputs(studies, self.saved.device)) if studies else []

    def encode(self, pixels: np.ndarray) -> np.ndarray:
        parts = np.split(pixels, range(_IMAGES_AT_ONCE, len(pixels), _IMAGES_AT_ONCE))
        return np.concatenate([self.saved.encoder.features(part) for part in parts])

    def warm_up(self) -> None:
        """Runs every network once, and raises if one cannot run."""
        size = self.saved.pixels.size
        noise = np.random.default_rng(0).integers(256, size=(1, size, size), dtype=np.uint8)
        self.write([EncodedStudy(self.encode(noise), ["frontal"])])

    def _see(self, study: Study) -> _Seen | Refused:
        try:
            radiographs = read_study(study, self.saved.pixels, self.limits)
            views: list[View] = [view_of(radiograph) for radiograph in radiographs]
            if "frontal" not in views:
                raise Refusal(
                    "no_frontal_view", "The study has no frontal view. Send the PA or AP image too."
                )
        except Refusal as refusal:
            return Refused.of(refusal)
        features = self.encode(np.stack([radiograph.pixels for radiograph in radiographs]))
        indication = encode_indication(study.indication, self.saved.vocabulary, self.saved.text)
        return _Seen(study, radiographs, EncodedStudy(features, views, indication))

    def _draft(self, seen: _Seen, written: list[Written]) -> Draft | Refused:
        written = _whole(written)
        if not written:
            return Refused.of(Refusal("no_text", "The model wrote no whole sentence for this study."))
        sentences = [
            Sentence(section=section, text=text, confidence=confidence)
            for (section, text), confidence in zip(
                self._texts(written), self._confidences(seen.encoded, written), strict=True
            )
        ]
        if seen.study.heat_maps:
            explain(self.saved, seen.encoded, written, sentences)
        warnings = [SYNTHETIC] * self.saved.synthetic + [
            text for one in seen.radiographs for text in one.warnings
        ]
        return Draft(
            report=report_text(self._texts(written)),
            model=self.model_name,
            sentences=sentences,
            images=[Image.model_validate({"view": view}) for view in seen.encoded.views],
            variants=self._variants(seen) if seen.study.variants else None,
            warnings=list(dict.fromkeys(warnings)),
        )

    def _texts(self, written: list[Written]) -> list[tuple[Section, str]]:
        return [
            (_SECTIONS[one.section], detokenize(self.saved.vocabulary.decode(one.words))) for one in written
        ]

    @torch.inference_mode()
    def _confidences(self, study: EncodedStudy, written: list[Written]) -> list[float]:
        """The geometric mean of each sentence's word probabilities."""
        targets = collate_targets([[one.words for one in written]], [[one.section for one in written]])
        device = self.saved.device
        reading = self.saved.model.read(
            collate_inputs([study], device), targets._make(t.to(device) for t in targets)
        )
        totals = reading.log_probabilities[0].sum(-1).tolist()
        return [
            round(np.exp(total / (len(one.words) + 1)), 3) for total, one in zip(totals, written, strict=True)
        ]

    @torch.inference_mode()
    def _variants(self, seen: _Seen) -> list[str]:
        inputs = collate_inputs([seen.encoded], self.saved.device)
        [reports] = self.saved.model.variants(inputs, seen.study.variants, seed=0)
        return [report_text(self._texts(_whole(report))) for report in reports]


def _whole(written: list[Written]) -> list[Written]:
    return [sentence for sentence in written if sentence.finished and sentence.words]
