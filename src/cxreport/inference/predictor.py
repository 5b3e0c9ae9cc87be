"""The one way from images to a draft, behind the Python API, the command line, evaluation and TorchServe."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import batched
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from cxreport.errors import Refusal
from cxreport.imaging.radiograph import Radiograph, View
from cxreport.inference import explanations, writing
from cxreport.inference.bundle import SHARED_ENCODER_FILE, Bundle
from cxreport.inference.checks import Checked, check, not_assessed_line
from cxreport.inference.draft import Draft, Finding, Image, ModelName, Raw, Refused, Sentence, report_text
from cxreport.inference.screen import SCREEN_FILE, Screen
from cxreport.inference.signals import Observed, measure
from cxreport.inference.study import Study as Study
from cxreport.inference.study import read_study
from cxreport.inference.writing import Line
from cxreport.models.batching import EncodedStudy
from cxreport.models.classifier import CLASSIFIER_FILE, Assessment, Classifier
from cxreport.models.cores import across_cores
from cxreport.models.encoder import Encoder
from cxreport.models.features import encode_pixels
from cxreport.models.saved import SavedModel
from cxreport.settings import Limits
from cxreport.text.encoding import encode_indication

SYNTHETIC = "This model was trained on synthetic phantoms. Its drafts say nothing about a real patient."

_STUDIES_AT_ONCE = 16


class Seen(NamedTuple):
    """A study that has been admitted and encoded."""

    features: np.ndarray  # [V, K, D], from the shared encoder
    own_features: np.ndarray  # from the model's
    views: Sequence[View]
    indication: str = ""
    warnings: Sequence[str] = ()
    radiographs: Sequence[Radiograph] = ()  # a draft's signals need them, and an outcome does not


class Outcome(NamedTuple):
    assessment: Assessment
    raw: list[Line]
    checked: Checked

    @property
    def raw_text(self) -> str:
        return " ".join(line.text for line in self.raw)

    @property
    def served_text(self) -> str:
        """Without the headings and the "Not assessed" line, which no reference has."""
        return " ".join(sentence.text for sentence in self.checked.sentences)

    @property
    def withheld(self) -> tuple[int, int]:
        """How many raw sentences are not served in any form, and how many there are."""
        return self.checked.withheld + sum(not line.whole for line in self.raw), len(self.raw)


@dataclass(frozen=True)
class Predictor:
    saved: SavedModel
    classifier: Classifier
    screen: Screen
    shared_encoder_file: Path
    version: str = "unregistered"
    limits: Limits = Limits()  # noqa: RUF009 (it is frozen)

    @classmethod
    def load(cls, folder: Path | str, device: str | None = None, limits: Limits | None = None) -> Self:
        """Loads a bundle, on a GPU if there is one and `device` names no other."""
        bundle = Bundle.open(Path(folder)).verify()
        shared = bundle.folder / SHARED_ENCODER_FILE
        return cls(
            SavedModel.load(bundle.folder, device, shared),
            Classifier.load(bundle.folder / CLASSIFIER_FILE),
            Screen.load(bundle.folder / SCREEN_FILE),
            shared,
            bundle.version,
            limits or Limits(),
        )

    @property
    def model_name(self) -> ModelName:
        return ModelName(name=self.saved.name, version=self.version)

    def predict(self, studies: Iterable[Study]) -> list[Draft | Refused]:
        """One result for each study, in order. A bad study is refused alone."""
        return list(self.stream(studies))

    def stream(self, studies: Iterable[Study]) -> Iterator[Draft | Refused]:
        """Like `predict`, but holds only a few studies at a time."""
        see = partial(self._see, self._shared_encoder, self.saved.encoder)  # loaded before any thread starts
        for batch in batched(studies, _STUDIES_AT_ONCE, strict=False):
            seen = across_cores(see, batch)
            outcomes = iter(self.write([one for one in seen if isinstance(one, Seen)]))
            for study, one in zip(batch, seen, strict=True):
                yield self._as_requested(study, one, next(outcomes)) if isinstance(one, Seen) else one

    def write(self, studies: Sequence[Seen]) -> list[Outcome]:
        """Everything after the encoder. Evaluation comes in here, with stored features."""
        assessments = [self.classifier.assess(one.features, one.views) for one in studies]
        reports = writing.write(self.saved, [self._for_model(one) for one in studies], assessments)
        return [
            Outcome(assessment, raw, _checked(raw, assessment, study))
            for study, assessment, raw in zip(studies, assessments, reports, strict=True)
        ]

    def draft(self, seen: Seen, outcome: Outcome) -> Draft:
        assessment, _, checked = outcome
        draft = Draft(
            report=_report(checked),
            model=self.model_name,
            sentences=[
                Sentence(section=one.section, text=one.text, confidence=round(one.confidence, 3))
                for one in checked.sentences
            ],
            findings={
                finding: Finding(present=one.present, probability=one.probability, side=one.side)
                for finding, one in assessment.decisions.items()
            },
            abnormal_probability=assessment.abnormal_probability,
            not_assessed=checked.not_assessed,
            images=[Image(view=view) for view in seen.views],
            warnings=list(seen.warnings),
        )
        draft.signals = measure(self.observe(seen, draft))
        return draft

    def observe(self, seen: Seen, draft: Draft) -> Observed:
        frontal = seen.views.index("frontal")
        embedding = self.screen.whitened(seen.features[frontal])
        return Observed(draft, self.saved.vocabulary, seen.radiographs[frontal], embedding)

    def warm_up(self) -> None:
        """Runs every network once, and raises if one cannot run."""
        size = self.saved.pixels.size
        noise = np.random.default_rng(0).integers(256, size=(1, size, size), dtype=np.uint8)
        shared, own = (encode_pixels(one, noise) for one in (self._shared_encoder, self.saved.encoder))
        self.write([Seen(shared, own, ["frontal"])])

    @cached_property
    def _shared_encoder(self) -> Encoder:
        if self.saved.frozen_encoder:
            return self.saved.encoder
        return Encoder.load(self.shared_encoder_file).frozen_on(self.saved.device)

    def _see(self, shared: Encoder, own_encoder: Encoder, study: Study) -> Seen | Refused:
        try:
            radiographs = read_study(study, self.saved.pixels, self.limits, across_cores)
            features, views, doubts = self.screen.admit(radiographs, partial(encode_pixels, shared))
        except Refusal as refusal:
            return Refused.of(refusal)
        own = features
        if not self.saved.frozen_encoder:
            own = encode_pixels(own_encoder, np.stack([one.pixels for one in radiographs]))
        warnings = (
            [SYNTHETIC] * self.saved.synthetic
            + doubts
            + [text for one in radiographs for text in one.warnings]
        )
        return Seen(features, own, views, study.indication, list(dict.fromkeys(warnings)), radiographs)

    def _for_model(self, seen: Seen) -> EncodedStudy:
        indication = encode_indication(seen.indication, self.saved.vocabulary, self.saved.text)
        return EncodedStudy(seen.own_features, seen.views, indication)

    def _as_requested(self, study: Study, seen: Seen, outcome: Outcome) -> Draft:
        assessment, raw, checked = outcome
        draft = self.draft(seen, outcome)
        others = []
        if study.variants:
            others = writing.variants(self.saved, self._for_model(seen), assessment, study.variants)
            draft.variants = [_report(_checked(other, assessment, seen)) for other in others]
        if study.heat_maps:
            for sentence, one in zip(draft.sentences, checked.sentences, strict=True):
                sentence.heat_maps = explanations.grids(
                    self.classifier.evidence(seen.features, seen.views, one.claims)
                )
        if study.raw:
            sentences = explanations.raw_sentences(self.saved, self._for_model(seen), raw, study.heat_maps)
            draft.raw = Raw(sentences=sentences, variants=[report_text(other) for other in others])
        return draft


def _checked(raw: list[Line], assessment: Assessment, seen: Seen) -> Checked:
    return check([(line.section, line.text) for line in raw if line.whole], assessment.decisions, seen.views)


def _report(checked: Checked) -> str:
    return f"{report_text(checked.sentences)}\n{not_assessed_line(checked.not_assessed)}".lstrip()
