"""Where a network looked: Grad-CAM for each sentence, and attention for each word."""

import math

import torch
from torch import Tensor

from cxreport.inference.draft import Grid, RawSentence, WordAttention
from cxreport.inference.writing import Line
from cxreport.models.batching import EncodedStudy, collate_inputs, collate_targets
from cxreport.models.contract import ReportModel, Targets
from cxreport.models.saved import SavedModel


def raw_sentences(
    saved: SavedModel, study: EncodedStudy, lines: list[Line], with_maps: bool
) -> list[RawSentence]:
    """Only a network has maps of its own."""
    sentences = [RawSentence(section=line.section, text=line.text) for line in lines]
    written = [line.written for line in lines if line.written]
    if not (with_maps and written and isinstance(saved.model, ReportModel)):
        return sentences
    features = torch.tensor(study.features, device=saved.device).float().requires_grad_()
    targets = collate_targets([[one.words for one in written]], [[one.section for one in written]])
    # cuDNN's recurrent layers have no backward pass in evaluation mode.
    with torch.backends.cudnn.flags(enabled=False):
        reading = saved.model.read(
            collate_inputs([study._replace(features=features)], saved.device),
            Targets(*(tensor.to(saved.device) for tensor in targets)),
        )
        for index, (one, sentence) in enumerate(zip(written, sentences, strict=True)):
            sentence.heat_maps = grids(grad_cam(reading.log_probabilities[0, index].sum(), features))
            if reading.attention is not None:
                words = zip(saved.vocabulary.decode(one.words), reading.attention[0, index], strict=False)
                sentence.attention = [WordAttention(word=word, maps=grids(maps)) for word, maps in words]
    return sentences


def grad_cam(score: Tensor, features: Tensor) -> Tensor:
    """[V, K]: each channel of the features [V, K, D], weighted by the score's mean gradient in it."""
    [gradient] = torch.autograd.grad(score, features, retain_graph=True)
    return (gradient.mean(1, keepdim=True) * features).sum(-1).relu()


def grids(maps: Tensor) -> list[Grid]:
    """[V, K] -> a square grid for each image, on one scale whose peak is 1."""
    side = math.isqrt(maps.shape[1])
    scaled = maps.detach().double() / maps.detach().max().clamp(min=1e-12)
    return scaled.round(decimals=3).unflatten(1, (side, side)).tolist()
