"""Times `cxreport score`, and measures how often the gate is fooled by drafts that ignore the image.

CXREPORT_TEST_DATA=... python benchmarks/scoring.py
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from cxreport.evaluation import clinical, controls
from cxreport.evaluation.bootstrap import Estimate, Resampling
from cxreport.text import labeler

PUBLISHED = {"bleu_1": 0.473, "bleu_4": 0.175, "meteor": 0.2, "rouge_l": 0.376, "cider": 0.694}
TRIALS = 400


def time_score(name: str, table: pd.DataFrame, *options: str) -> dict[str, float]:
    with tempfile.NamedTemporaryFile(suffix=".csv") as file:
        table.to_csv(file.name, index=False)
        command = [sys.executable, "-m", "cxreport", "score", file.name, "--json", *options]
        before, started = os.times(), time.perf_counter()
        answer = subprocess.run(command, check=True, capture_output=True)
    wall, cpu = time.perf_counter() - started, sum(os.times()[2:4]) - sum(before[2:4])
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
    print(f"{name:<40} {wall:5.1f} s, {cpu:5.1f} s of CPU, largest process so far {peak:,.0f} MB")
    return json.loads(answer.stdout)


def false_passes(references: list[str]) -> int:
    """How often a model that writes random reports beats its shuffled control beyond chance."""
    reference = labeler.positives(references)
    resampling = Resampling([str(row) for row in range(len(references))])
    donors = controls.shuffles(len(references), 20)
    passes = 0
    for seed in range(TRIALS):
        blind = np.random.default_rng(seed).choice(reference, len(references))
        own, shuffled = (
            resampling.samples(*clinical.tallies(reference, labels))["micro_f1"]
            for labels in (blind, blind[donors])
        )
        passes += Estimate.of(own - shuffled).above_zero
    return passes


def main() -> None:
    extras = Path(os.environ["CXREPORT_TEST_DATA"]) / "iu-xray-extras"
    splits = json.loads((extras / "r2gen-annotation.json").read_text())
    train, validation, test = (
        pd.DataFrame(splits[split]).rename(columns={"report": "reference"})[["id", "reference"]]
        for split in ("train", "val", "test")
    )
    drafts = pd.read_csv(extras / "cvt2distilgpt2-test-drafts.csv").set_axis(["generated", "id"], axis=1)
    published = test.merge(drafts, on="id")
    varied = train.assign(generated=np.roll(train["reference"], 1))

    time_score("590 published drafts", published, "--no-meteor")
    time_score("590 varied drafts", varied[:590], "--no-meteor")
    time_score(f"{len(varied):,} varied drafts", varied, "--no-meteor")
    scores = time_score("590 published drafts, with METEOR", published)
    for metric, value in PUBLISHED.items():
        print(f"{metric:<10} ours {scores[metric]:.4f}, published {value:.3f}")
    print(f"distinct reports {scores['distinct_reports']}, macro F1 {scores['macro_f1']:.4f}")
    passes = false_passes(list(validation["reference"]))
    print(f"Blind models that beat their shuffled control: {passes} of {TRIALS}")


if __name__ == "__main__":
    main()
