import numpy as np
import torch

from cxreport.models.batching import EncodedStudy, collate_inputs, collate_targets, render
from cxreport.models.contract import Written
from cxreport.text.vocabulary import Vocabulary


def test_inputs_are_padded_with_zeros():
    one = EncodedStudy(np.full((1, 1, 1), 5, np.float16), ["frontal"])
    two = EncodedStudy(np.full((2, 1, 1), 7, np.float16), ["frontal", "lateral"], [8, 9])
    inputs = collate_inputs([one, two])
    assert inputs.features.dtype == torch.float32
    assert inputs.features.flatten(1).tolist() == [[5, 0], [7, 7]]
    assert inputs.views.tolist() == [[1, 0], [1, 2]]
    assert inputs.indication.tolist() == [[0, 0], [8, 9]]


def test_features_keep_their_gradient():
    features = torch.ones(1, 2, 3, requires_grad=True)
    collate_inputs([EncodedStudy(features, ["frontal"])]).features.sum().backward()
    assert torch.equal(features.grad, torch.ones(1, 2, 3))


def test_each_sentence_ends_and_is_then_padded():
    targets = collate_targets([[[4]], [[5, 6], [7]]], [[1], [1, 2]])
    assert targets.words.tolist() == [[[4, 2, 0], [0, 0, 0]], [[5, 6, 2], [7, 2, 0]]]
    assert targets.sections.tolist() == [[1, 0], [1, 2]]
    assert targets.weights.tolist() == [1, 1]


def test_sentences_are_rendered_as_prose():
    written = [Written(1, (4, 5), True), Written(1, (), True), Written(2, (6,), True)]
    assert render(written, Vocabulary(["no", "effusion", "normal"])) == "No effusion. Normal."
