"""Any model's raw text, before the draft checks."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from cxreport.inference.draft import Section
from cxreport.models.batching import EncodedStudy, collate_inputs, embedding
from cxreport.models.classifier import Assessment
from cxreport.models.contract import FINDINGS, IMPRESSION, Written
from cxreport.models.grounded import Grounded
from cxreport.models.saved import SavedModel
from cxreport.text.tokens import detokenize

_SECTIONS: dict[int, Section] = {FINDINGS: "findings", IMPRESSION: "impression"}


class Line(NamedTuple):
    section: Section
    text: str
    written: Written | None = None  # where a network wrote it word by word

    @property
    def whole(self) -> bool:
        return self.written is None or self.written.finished


@torch.inference_mode()
def write(
    saved: SavedModel, studies: Sequence[EncodedStudy], assessments: Sequence[Assessment]
) -> list[list[Line]]:
    if isinstance(saved.model, Grounded):
        return [_composed(saved.model, *pair) for pair in zip(studies, assessments, strict=True)]
    reports = saved.model.write(collate_inputs(studies, saved.device)) if studies else []
    return [_decoded(saved, report) for report in reports]


@torch.inference_mode()
def variants(saved: SavedModel, study: EncodedStudy, assessment: Assessment, count: int) -> list[list[Line]]:
    if isinstance(saved.model, Grounded):
        return [_composed(saved.model, study, assessment, seed) for seed in range(count)]
    [reports] = saved.model.variants(collate_inputs([study], saved.device), count, seed=0)
    return [_decoded(saved, report) for report in reports]


def _composed(
    model: Grounded, study: EncodedStudy, assessment: Assessment, seed: int | None = None
) -> list[Line]:
    frontal = np.asarray(study.features)[[view == "frontal" for view in study.views]]
    sentences = model.write(embedding(frontal), assessment.decisions, seed)
    return [Line(_SECTIONS[section], text) for section, text in sentences]


def _decoded(saved: SavedModel, report: list[Written]) -> list[Line]:
    return [
        Line(_SECTIONS[one.section], detokenize(saved.vocabulary.decode(one.words)), one)
        for one in report
        if one.words
    ]
