"""How ingestion scales, on a made-up MIMIC-CXR-JPG tree of tiny images.

    python benchmarks/ingest.py                     # 2,000 and 20,000 images, a 1% rerun, and Dask
    python benchmarks/ingest.py --images 377110     # the size of the real collection

The image store takes `--size` squared bytes for each image: 25 GB at full size, by default.
"""

import argparse
import csv
import gzip
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

IMAGES_PER_STUDY = 377_110 / 227_835
FINDINGS = [
    ("The heart is of normal size.", "The heart is moderately enlarged."),
    ("Both lungs are well aerated and clear.", "There is a patchy opacity at the left base."),
    ("No pleural effusion or pneumothorax is seen.", "A small right pleural effusion is present."),
    ("The mediastinal and hilar contours are unremarkable.", "The thoracic aorta is tortuous and calcified."),
    ("No acute bony abnormality is identified.", "A right central line ends in the mid SVC."),
]
REPORT = """                                 FINAL REPORT
 EXAMINATION:  CHEST (PA AND LAT)

 INDICATION:  ___ year old with {days} days of cough and fever  // evaluate for pneumonia

 COMPARISON:  ___

 FINDINGS:

 {findings}

 IMPRESSION:

 {impression}
"""


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float
    """The peak of the largest process."""


def add_studies(tree: Path, start: int, stop: int, side: int) -> None:
    rng = np.random.default_rng(start)
    ramp = np.linspace(0, 160, side)
    splits, views = [], []
    for number in range(start, stop):
        patient, study = 10_000_000 + number * 2 // 7, 50_000_000 + number
        folder = tree / "files" / f"p{patient // 10**6}" / f"p{patient}" / f"s{study}"
        folder.mkdir(parents=True)
        said = [pair[int(rng.random() < 0.3)] for pair in FINDINGS]
        report = REPORT.format(days=number % 30 + 2, findings="\n ".join(said), impression=said[number % 5])
        folder.with_suffix(".txt").write_text(report)
        count = round((number + 1) * IMAGES_PER_STUDY) - round(number * IMAGES_PER_STUDY)
        for view in ("PA", "LATERAL")[:count]:
            image = rng.bytes(20).hex("-", 4)
            pixels = (ramp + rng.integers(0, 90, (side, side))).astype(np.uint8)
            Image.fromarray(pixels).save(folder / f"{image}.jpg")
            splits.append((image, study, patient, {0: "test", 1: "validate"}.get(patient % 70, "train")))
            views.append((image, view))
    for name, header, rows in (
        ("split", ("dicom_id", "study_id", "subject_id", "split"), splits),
        ("metadata", ("dicom_id", "ViewPosition"), views),
    ):
        with gzip.open(tree / f"mimic-cxr-2.0.0-{name}.csv.gz", "at", newline="") as table:
            csv.writer(table).writerows(rows if start else [header, *rows])


def measure(label: str, program: str, *arguments: object, cwd: Path | None = None) -> Cost:
    command = [str(Path(sys.executable).with_name(program)), *map(str, arguments)]
    with tempfile.TemporaryFile("w+") as log:
        started = time.monotonic()
        process = subprocess.Popen(command, cwd=cwd, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        cost = Cost(time.monotonic() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
        if status:
            log.seek(0)
            sys.exit(log.read())
    if label:
        print(f"| {label} | {cost.wall:.1f} | {cost.cpu:.1f} | {cost.megabytes:.0f} |", flush=True)
    return cost


def ratio(label: str, cost: Cost, base: Cost) -> None:
    print(
        f"| {label} | {' | '.join(f'x {a / b:.2f}' for a, b in zip(cost, base, strict=True))} |", flush=True
    )


def run(folder: Path, images: int, side: int, size: int) -> None:
    tree, studies = folder / "mimic", round(images / IMAGES_PER_STUDY)
    setting = ("--set", f"pixels.size={size}")
    print("| Run | Wall s | CPU s | Peak MB |\n|---|---|---|---|")

    add_studies(tree, 0, studies // 10, side)
    tenth = measure(f"{studies // 10:,} studies", "cxreport", "ingest", tree, "--out", folder / "a", *setting)
    same = same_on_dask(tree, folder / "a", setting)

    add_studies(tree, studies // 10, studies, side)
    ingest = ("cxreport", "ingest", tree, "--out", folder / "workspace", *setting)
    measure("", "cxreport", "init", folder / "workspace")
    whole = measure(f"{studies:,} studies, {images:,} images", *ingest)
    ratio("against a tenth", whole, tenth)

    add_studies(tree, studies, studies + studies // 100, side)
    ratio("against the first run", measure("1% more studies", *ingest), whole)

    no_change(folder / "workspace", tree, size)
    print(f"\nA two-worker Dask cluster gives the same manifest: {same}")


def no_change(workspace: Path, tree: Path, size: int) -> None:
    """`cxreport ingest` has left its store and cache where a workspace keeps them."""
    from cxreport import params

    changes = {"data": {"path": str(tree)}, "pixels": {"size": size}}
    params.save(params.overlay(params.Params(), changes), workspace / "params.yaml")
    measure("", "dvc", "repro", "ingest", cwd=workspace)
    measure("`dvc repro ingest` with nothing to do", "dvc", "repro", "ingest", cwd=workspace)


def same_on_dask(tree: Path, out: Path, setting: tuple[str, str]) -> bool:
    """With the same site key, but nothing cached."""
    from distributed import LocalCluster

    local = (out / "studies.parquet").read_bytes()
    for made in [out / "studies.parquet", *out.glob(".cxreport/cache/*"), *out.rglob("*.shard")]:
        made.unlink()
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        scheduler = f"data.workers.scheduler={cluster.scheduler_address}"
        measure("", "cxreport", "ingest", tree, "--out", out, "--set", scheduler, *setting)
    return (out / "studies.parquet").read_bytes() == local


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--images", type=int, default=20_000)
    parser.add_argument("--side", type=int, default=64, help="of the made-up images, in pixels")
    parser.add_argument("--size", type=int, default=256, help="pixels.size")
    parser.add_argument("--scratch", type=Path, help="where the temporary folder goes")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.scratch) as scratch:
        run(Path(scratch), options.images, options.side, options.size)
