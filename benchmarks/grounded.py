"""The classifier's decisions, out of fold over the training split and on the validation split.

Run it in a workspace: python PATH/TO/benchmarks/grounded.py. For a training study, the probe, the
calibration, the competence and the thresholds all come from the other folds. The test split is not read.
"""

from itertools import pairwise

import numpy as np

from cxreport import params
from cxreport.models.classifier import Assessment, Classifier
from cxreport.stages import classify, encode, prepare
from cxreport.text.findings import ABNORMAL
from cxreport.text.labeler import positives
from cxreport.training.calibrating import calibrate
from cxreport.workspace import Workspace


def main() -> None:
    workspace = Workspace.here()
    settings = params.load(workspace.params_file).classify
    train, validation = (prepare.split(workspace, name) for name in ("train", "validation"))
    probe, scored = classify.probe_and_scores(workspace, train)
    folds = train["fold"].to_numpy()
    others = {fold: calibrate(scored.only(folds != fold), settings)[0] for fold in np.unique(folds)}
    classifier, store = Classifier(probe, calibrate(scored, settings)[0]), encode.feature_store(workspace)
    truth = positives([*train["reference"], *validation["reference"]])

    def assessed(kinds: list[str]) -> list[Assessment]:
        """Of the training studies and then the validation studies, from these kinds of view alone."""
        assessments = [
            others[fold].assess(scores, lateral and "lateral" in kinds)
            for fold, scores, lateral in zip(folds, scored.scores, scored.has_lateral, strict=True)
        ]
        for keys, views in zip(validation["images"], validation["views"], strict=True):
            shown = np.isin(views, kinds)
            assessments.append(classifier.assess(store.get(keys[shown]), list(views[shown])))
        return assessments

    by_views = {"All": assessed(["frontal", "lateral"]), "Frontal": assessed(["frontal"])}
    print("| Views | Studies | Macro F1 | Clinical score | Normal left clean | Abnormal caught |")
    print("|---|---|---|---|---|---|")
    for views, assessments in by_views.items():
        for part, first in {"train and validation": 0, "validation": len(train)}.items():
            print(f"| {views} | {len(truth) - first:,}: {part} | {row(truth[first:], assessments[first:])} |")
    print_calibration(truth, by_views["All"])


def row(truth: np.ndarray, assessments: list[Assessment]) -> str:
    """`truth` has the 14 labels, of which the last is No Finding."""
    present = [{name for name, decision in one.decisions.items() if decision.present} for one in assessments]
    named = np.array([[name in own for name in ABNORMAL] for own in present])
    no_finding = ~np.delete(named, ABNORMAL.index("Support Devices"), axis=1).any(1)
    drafted = np.column_stack([named, no_finding])
    macro = np.mean(2 * (drafted & truth).sum(0) / np.maximum(drafted.sum(0) + truth.sum(0), 1))
    truth = truth[:, :-1]
    micro, normal = 2 * (named & truth).sum() / (named.sum() + truth.sum()), ~truth.any(1)
    clean, caught = 1 - named[normal].any(1).mean(), (named & truth)[~normal].any(1).mean()
    return f"{macro:.3f} | {micro:.3f} | {clean:.1%} | {caught:.1%}"


def print_calibration(truth: np.ndarray, assessments: list[Assessment]) -> None:
    pairs = [
        (decision.probability, labels[ABNORMAL.index(name)])
        for labels, one in zip(truth, assessments, strict=True)
        for name, decision in one.decisions.items()
        if name in ABNORMAL
    ]
    stated, true = np.array(pairs, float).T
    print("\n| Stated probability | Claims | Mean stated | Share true |\n|---|---|---|---|")
    for low, high in pairwise([0, 0.05, 0.15, 0.3, 0.5, 1]):
        if (within := (stated >= low) & (stated < high)).any():
            means = f"{stated[within].mean():.2f} | {true[within].mean():.2f}"
            print(f"| {low} to {high} | {within.sum():,} | {means} |")


if __name__ == "__main__":
    main()
