"""Studies into a model's tensors, and its sentences back into text. Training and inference share both."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from cxreport.models.contract import FRONTAL, LATERAL, Inputs, Targets, Written
from cxreport.text.tokens import detokenize
from cxreport.text.vocabulary import END, PAD, Vocabulary

VIEW_IDS = {"frontal": FRONTAL, "lateral": LATERAL}


class EncodedStudy(NamedTuple):
    features: np.ndarray | Tensor  # [V, K, D]
    views: Sequence[str]
    indication: Sequence[int] = ()


def collate_inputs(studies: Sequence[EncodedStudy], device: torch.device | str = "cpu") -> Inputs:
    """Features that are a tensor keep their gradient."""
    features, views, indication = (tensor.to(device) for tensor in pad_studies(studies))
    return Inputs(features.float(), views, indication)


def pad_studies(studies: Sequence[EncodedStudy]) -> Inputs:
    """Leaves the images' shape and type alone, so that they cross to a device at their stored size."""
    images = [
        torch.tensor(study.features) if isinstance(study.features, np.ndarray) else study.features
        for study in studies
    ]
    return Inputs(
        pad_sequence(images, batch_first=True),
        _padded([[VIEW_IDS[view] for view in study.views] for study in studies]),
        _padded([study.indication for study in studies]),
    )


def collate_targets(
    reports: Sequence[Sequence[Sequence[int]]],
    sections: Sequence[Sequence[int]],
    weights: Sequence[float] | None = None,
) -> Targets:
    """A report is its sentences' word ids, without END."""
    padded_sections = _padded(sections)
    sentences = _padded([[*sentence, END] for report in reports for sentence in report])
    words = sentences.new_full((*padded_sections.shape, sentences.shape[1]), PAD)
    words[padded_sections > 0] = sentences
    return Targets(
        words, padded_sections, torch.ones(len(reports)) if weights is None else torch.tensor(weights).float()
    )


def render(written: Sequence[Written], vocabulary: Vocabulary) -> str:
    """The raw text of a report."""
    return " ".join(detokenize(vocabulary.decode(sentence.words)) for sentence in written if sentence.words)


def embedding(features: np.ndarray) -> np.ndarray:
    """[V, K, D] with the frontal view first -> [D]: one vector that stands for a study."""
    return features[0].mean(axis=0, dtype=np.float32)


def _padded(rows: Sequence[Sequence[int]]) -> Tensor:
    padded = np.zeros((len(rows), max(map(len, rows), default=0)), dtype=np.int64)
    for target, row in zip(padded, rows, strict=True):
        target[: len(row)] = row
    return torch.from_numpy(padded)
