"""The encoder as it is served against timm's in float32: speed, features and decisions, on validation.

Run it in a trained workspace: python PATH/TO/benchmarks/encoder.py. The test split is not read.
"""

import time
from dataclasses import replace

import numpy as np
import torch

from cxreport.evaluation.clinical import micro_f1
from cxreport.models.classifier import CLASSIFIER_FILE, Classifier
from cxreport.models.encoder import Encoder
from cxreport.stages import encode, ingest, prepare
from cxreport.text.findings import FINDINGS
from cxreport.text.labeler import positives
from cxreport.workspace import Workspace


def compare(workspace, encoders):
    """The first encoder is the one that the others are held to."""
    studies, images = prepare.split(workspace, "validation"), ingest.image_store(workspace)
    classifier = Classifier.load(workspace.output("classify") / CLASSIFIER_FILE)
    truth, results = positives(list(studies["reference"])), []
    print("| Encoder | CPU ms an image | Error | Studies decided otherwise | Clinical score |")
    print("|---|--:|--:|--:|--:|")
    for title, encoder in encoders.items():
        started = time.process_time()
        features = [[encoder.features(images.get([key]))[0] for key in keys] for keys in studies["images"]]
        spent = time.process_time() - started
        assessed = map(classifier.assess, map(np.stack, features), studies["views"], strict=True)
        named = np.array([_named(assessment) for assessment in assessed])
        flat = np.concatenate(features).astype(np.float64)
        results.append((flat, named))
        plain, plainly_named = results[0]
        error = np.linalg.norm(flat - plain) / np.linalg.norm(plain)
        changed = f"{(named != plainly_named).any(axis=1).sum()} of {len(studies)}"
        score = micro_f1(truth, named)
        print(f"| {title} | {1000 * spent / len(flat):.0f} | {error:.1%} | {changed} | {score:.3f} |")


def _named(assessment):
    return [name in assessment.decisions and assessment.decisions[name].present for name in FINDINGS]


def plain_and_served(workspace):
    file = encode.encoder_file(workspace)
    plain = Encoder.load(file, to_unfreeze=True)
    plain.blueprint = replace(plain.blueprint, precision="float32")
    return {"timm, float32": plain, "As served": Encoder.load(file).frozen_on("cpu")}


if __name__ == "__main__":
    torch.set_num_threads(1)
    compare(Workspace.here(), plain_and_served(Workspace.here()))
