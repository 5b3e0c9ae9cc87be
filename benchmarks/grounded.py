"""The classifier's decisions, out of fold over the training split and on the validation split.

Run it in a workspace: python PATH/TO/benchmarks/grounded.py. For a training study, the probe, the
calibration, the competence and the thresholds all come from the other folds. The test split is not read.
"""

import numpy as np

from cxreport import params
from cxreport.models.classifier import Classifier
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

    print("| Views | Studies | Macro F1 | Clinical score | Normal left clean | Abnormal caught |")
    print("|---|---|---|---|---|---|")
    for title, kinds in {"All": ("frontal", "lateral"), "Frontal": ("frontal",)}.items():
        assessed = [
            others[fold].assess(scores, lateral and "lateral" in kinds)
            for fold, scores, lateral in zip(folds, scored.scores, scored.has_lateral, strict=True)
        ]
        for keys, views in zip(validation["images"], validation["views"], strict=True):
            shown = np.isin(views, kinds)
            assessed.append(classifier.assess(store.get(keys[shown]), list(views[shown])))
        named = np.array(
            [[name in one.decisions and one.decisions[name].present for name in ABNORMAL] for one in assessed]
        )
        for part, rows in {
            "train and validation": slice(None),
            "validation": slice(len(train), None),
        }.items():
            print(f"| {title} | {len(named[rows]):,}: {part} | {row(truth[rows], named[rows])} |")
        if title == "All":
            pairs = [
                (decision.probability, truth[index, ABNORMAL.index(name)])
                for index, one in enumerate(assessed)
                for name, decision in one.decisions.items()
                if name in ABNORMAL
            ]

    print("\n| Stated probability | Claims | Mean stated | Share true |\n|---|---|---|---|")
    stated, true = np.array(pairs, float).T
    for low, high in [(0, 0.05), (0.05, 0.15), (0.15, 0.3), (0.3, 0.5), (0.5, 1)]:
        if (within := (stated >= low) & (stated < high)).any():
            means = f"{stated[within].mean():.2f} | {true[within].mean():.2f}"
            print(f"| {low} to {high} | {within.sum():,} | {means} |")


def row(truth: np.ndarray, named: np.ndarray) -> str:
    """`truth` has the 14 labels, and `named` the 13."""
    no_finding = ~np.delete(named, ABNORMAL.index("Support Devices"), axis=1).any(1)
    drafted = np.column_stack([named, no_finding])
    macro = np.mean(2 * (drafted & truth).sum(0) / np.maximum(drafted.sum(0) + truth.sum(0), 1))
    truth = truth[:, :-1]
    micro, normal = 2 * (named & truth).sum() / (named.sum() + truth.sum()), ~truth.any(1)
    clean, caught = 1 - named[normal].any(1).mean(), (named & truth)[~normal].any(1).mean()
    return f"{macro:.3f} | {micro:.3f} | {clean:.1%} | {caught:.1%}"


if __name__ == "__main__":
    main()
