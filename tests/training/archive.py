"""A few made-up studies, and settings small enough to train on them in a moment."""

import numpy as np
import torch

from cxreport import params
from cxreport.data.store import ArrayStore
from cxreport.models.batching import EncodedStudy, collate_inputs
from cxreport.text.vocabulary import Vocabulary
from cxreport.training.batches import TrainingData, TrainingStudy

REPORTS = [  # the last sentence of each is its impression
    ["the heart is enlarged", "the lungs are clear", "cardiomegaly"],
    ["there is a left effusion", "left effusion"],
    ["the heart is normal", "the lungs are clear", "there is no effusion", "normal chest"],
    ["there is a right pneumothorax", "the heart is normal", "right pneumothorax"],
    ["a nodule is in the right lung", "right nodule"],
]
VOCABULARY = Vocabulary(" ".join(sentence for report in REPORTS for sentence in report).split())
STUDIES = [
    TrainingStudy(
        images=[f"frontal {number}", f"lateral {number}"][: 2 - number % 2],
        views=["frontal", "lateral"][: 2 - number % 2],
        indication=VOCABULARY.encode(["left", "chest", "nodule"][: number % 4]),
        words=[VOCABULARY.encode(sentence.split()) for sentence in report],
        sections=[1] * (len(report) - 1) + [2],
        reference=" ".join(f"{sentence.capitalize()}." for sentence in report),
    )
    for number, report in enumerate(REPORTS)
]
KEYS = [key for study in STUDIES for key in study.images]


def with_features(folder):
    random = np.random.default_rng(0)
    store = ArrayStore(folder, "features", (4, 16), np.float16)
    store.append(KEYS, random.normal(size=(len(KEYS), 1, 16)) + random.normal(0, 0.3, (len(KEYS), 4, 16)))
    return TrainingData(STUDIES, STUDIES, VOCABULARY, store)


def with_pixels(folder):
    store = ArrayStore(folder, "pixels", (32, 32), np.uint8)
    store.append(KEYS, np.random.default_rng(0).integers(256, size=(len(KEYS), 32, 32)))
    return TrainingData(STUDIES, STUDIES, VOCABULARY, store)


def settings(name, *changes, **fit):
    """The tiny profile on the CPU, with this model's `fit` changed."""
    result = params.Params()
    for change in (
        params.profile("tiny"),
        {"train": {"accelerator": "cpu", "checkpoint_seconds": 0}, "encoder": {"size": 32}},
        {"models": {name: {"sentence_words": 8, "findings_sentences": 3, "impression_sentences": 1}}},
        {"models": {name: {"fit": {"epochs": 2, "batch": 4, **fit}}}},
        *changes,
    ):
        result = params.overlay(result, change)
    return result


def without_noise(name):
    return {"models": {name: {"dropout": 0, "feature_dropout": 0}}}


@torch.inference_mode()
def write(model, store, studies=STUDIES):
    encoded = [EncodedStudy(store.get(study.images), study.views, study.indication) for study in studies]
    return model.write(collate_inputs(encoded))
