"""Fits the finding classifier on the training split. Every model's bundle carries it."""

import json

import numpy as np
import pandas as pd

from cxreport import console
from cxreport.inference.bundle import COMPETENCE
from cxreport.models.classifier import CLASSIFIER_FILE, Classifier, Probe
from cxreport.params import Params
from cxreport.stages import encode, prepare
from cxreport.training.calibrating import Scored, calibrate
from cxreport.training.probing import Examples, fit_probe, labels_of
from cxreport.workspace import Workspace


def run(workspace: Workspace, params: Params) -> None:
    probe, scored = probe_and_scores(workspace, prepare.split(workspace, "train"))
    calibration, (alone, with_lateral) = calibrate(scored, params.classify)
    folder = workspace.output("classify")
    folder.mkdir(parents=True, exist_ok=True)
    Classifier(probe, calibration).save(folder / CLASSIFIER_FILE)
    record = {
        case: {finding: one.model_dump() | {"assessed": one.shown} for finding, one in findings.items()}
        for case, findings in {"frontal_only": alone, "with_lateral": with_lateral}.items()
    }
    (folder / COMPETENCE).write_text(json.dumps(record, indent=2) + "\n")
    shown = [finding for finding, one in with_lateral.items() if one.shown]
    console.say(f"Shown to be detected, and so assessed in drafts: {', '.join(shown) or 'no finding'}.")


def probe_and_scores(workspace: Workspace, studies: pd.DataFrame) -> tuple[Probe, Scored]:
    labels = np.stack([labels_of(report) for report in studies["reference"]])
    examples = Examples(list(studies["images"]), list(studies["views"]), labels, studies["fold"].to_numpy())
    probe, scores = fit_probe(examples, encode.feature_store(workspace))
    has_lateral = np.array(["lateral" in views for views in studies["views"]])
    return probe, Scored(scores, labels, studies["patient"].factorize()[0], has_lateral)
