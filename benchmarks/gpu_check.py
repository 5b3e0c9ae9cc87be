"""Trains and times every model on a GPU in mixed precision, then drafts from each bundle on the CPU.

The studies are generated and the encoders are random, so nothing is downloaded. Run it as `make gpu-check`.
"""

import shutil
import statistics
import sys
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import torch

from cxreport import params as tree
from cxreport.data.phantoms.study import phantom_study
from cxreport.data.store import ArrayStore
from cxreport.imaging.read import read_radiograph
from cxreport.inference.bundle import SHARED_ENCODER_FILE, Bundle, Lineage
from cxreport.inference.draft import Refused
from cxreport.inference.predictor import Predictor, Study
from cxreport.inference.screen import SCREEN_FILE
from cxreport.models.batching import EncodedStudy, collate_inputs, collate_targets, embedding
from cxreport.models.catalog import MODELS
from cxreport.models.classifier import CLASSIFIER_FILE, VIEWS, Classifier
from cxreport.models.contract import Targets
from cxreport.models.encoder import Encoder, best_device
from cxreport.models.features import encode_missing, encode_pixels
from cxreport.models.saved import SavedModel
from cxreport.params import Params
from cxreport.text.encoding import read_sentences
from cxreport.text.vocabulary import Vocabulary
from cxreport.training.batches import TrainingData, TrainingStudy
from cxreport.training.calibrating import Scored, calibrate
from cxreport.training.job import Job
from cxreport.training.probing import Examples, fit_probe, labels_of
from cxreport.training.screening.fitting import Films, fit_screen
from cxreport.training.wording import Report, fit_grounded

STUDIES, HELD_OUT, DRAFTED = 256, 16, 64


class Result(NamedTuple):
    first_loss: float
    last_loss: float
    studies_per_second: float  # over the last epoch, with its drafting of the held-out studies
    outcome: str  # "drafted", or the code of the refusal
    disagreement: float  # of the CPU with the GPU, on the log-likelihood of a report


def main() -> None:
    if not torch.cuda.is_available():
        sys.exit("Error: PyTorch sees no GPU here, so nothing was checked. Run this on a machine with one.")
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}, {STUDIES} phantom studies\n")
    print(
        "| Model | Training | Held-out loss | Studies a second | GPU memory | CPU draft | CPU against GPU |"
    )
    print("|---|---|---|---|---|---|---|")
    failed = []
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        offline = tree.overlay(Params(), {"encoder": {"pretrained": False}})
        data = generate(folder, STUDIES, HELD_OUT, offline)
        started = time.perf_counter()
        fit_shared_parts(offline, data, folder)
        speed = STUDIES / (time.perf_counter() - started)
        outcome = answer(Predictor.load(seal(folder / "grounded", "grounded"), "cpu"))
        print(f"| grounded | with the encoding, classifier and screen | | {speed:,.0f} | | {outcome} | |")
        if outcome != "drafted":
            failed.append("The bundle of grounded refused a phantom.")
        for name in MODELS:
            for setup, params in setups(name):
                torch.cuda.reset_peak_memory_stats()
                result = check(name, params, data, folder)
                print(
                    f"| {name} | {setup} | {result.first_loss:.1f}, {result.last_loss:.1f} "
                    f"| {result.studies_per_second:,.0f} | {torch.cuda.max_memory_allocated() / 1e9:.1f} GB "
                    f"| {result.outcome} | {result.disagreement:.2%} |",
                    flush=True,
                )
                if not result.last_loss < result.first_loss:
                    failed.append(f"The held-out loss of {name} ({setup}) did not fall.")
                if result.outcome != "drafted":
                    failed.append(f"The bundle of {name} ({setup}) refused a phantom.")
                if not result.disagreement < 0.02:
                    failed.append(f"The CPU and the GPU disagree on {name} ({setup}).")
        alone, in_bulk = drafting_seconds(Predictor.load(folder / "grounded", "cuda"), DRAFTED)
    print(
        f"\ngrounded drafts a study from its files in {1000 * alone:.1f} ms on the GPU (the median), "
        f"and in {1000 * in_bulk:.1f} ms as one of {DRAFTED}."
    )
    if failed:
        sys.exit(f"Error: {' '.join(failed)}")


def setups(name: str) -> Iterator[tuple[str, Params]]:
    for setup, changes in {
        "frozen": {},
        "last 4 blocks": {"models": {name: {"fit": {"fine_tune": 4}}}},
        "paper profile": tree.profile("paper"),
    }.items():
        brief: dict[str, object] = {"fit": {"epochs": 2}}
        if getattr(Params().models.of(name), "pretraining_epochs", 0):
            brief |= {"pretraining_epochs": 1}
        offline = {
            "encoder": {"pretrained": False},
            "train": {"accelerator": "cuda"},
            "models": {name: brief},
        }
        yield setup, tree.overlay(tree.overlay(Params(), changes), offline)


def generate(folder: Path, studies: int, held_out: int, params: Params) -> TrainingData:
    """Phantoms, with a vocabulary of a real archive's size."""
    phantoms = [phantom_study(0, index) for index in range(studies + held_out)]
    reports = [read_sentences(one.findings, one.impression, params.text) for one in phantoms]
    words = [word for report in reports for sentence in report for word in sentence.words]
    vocabulary = Vocabulary([*words, *(f"word{number}" for number in range(1000))])
    store = ArrayStore(folder / "stores", "generated", (params.pixels.size,) * 2, np.uint8)
    made = [
        TrainingStudy(
            images=[f"{number} {view}" for view in VIEWS[: len(phantom.files)]],
            views=VIEWS[: len(phantom.files)],
            indication=vocabulary.encode(["chest", "findings"]),
            words=[vocabulary.encode(sentence.words) for sentence in report],
            sections=[sentence.section for sentence in report],
            reference=f"{phantom.findings} {phantom.impression}",
        )
        for number, (phantom, report) in enumerate(zip(phantoms, reports, strict=True))
    ]
    pixels = [
        read_radiograph(file, params.pixels, params.limits).pixels for one in phantoms for file in one.files
    ]
    store.append([key for study in made for key in study.images], np.stack(pixels))
    return TrainingData(made[:studies], made[studies:], vocabulary, store)


def fit_shared_parts(params: Params, data: TrainingData, folder: Path) -> None:
    """Writes what every bundle holds into `folder`/shared, and the grounded model into `folder`/grounded."""
    shared, studies = folder / "shared", data.training
    shared.mkdir()
    encoder_file, encoder = shared / SHARED_ENCODER_FILE, Encoder.create(params.encoder)
    encoder.save(encoder_file)
    features = encode_missing(encoder_file, data.store, (key for study in studies for key in study.images))

    labels, patients = np.stack([labels_of(study.reference) for study in studies]), np.arange(len(studies))
    examples = Examples([one.images for one in studies], [one.views for one in studies], labels, patients % 5)
    probe, scores = fit_probe(examples, features)
    scored = Scored(scores, labels, patients, np.array([len(study.views) > 1 for study in studies]))
    Classifier(probe, calibrate(scored, params.classify)[0]).save(shared / CLASSIFIER_FILE)

    keys = {view: [key for study in studies for key in study.images if key.endswith(view)] for view in VIEWS}
    films = {view: Films(data.store.get(some), features.get(some)) for view, some in keys.items()}
    embeddings = np.stack([embedding(features.get(study.images)) for study in studies])
    encode = partial(encode_pixels, encoder.frozen_on(best_device()))
    ages = np.full(len(studies), 50.0)
    fit_screen(films, embeddings, ages, encode, params.screen).save(shared / SCREEN_FILE)

    reports = [Report.of(f"patient {number}", study) for number, study in enumerate(studies)]
    SavedModel(
        name="grounded",
        model=fit_grounded(reports, embeddings, data.vocabulary, params.models.grounded),
        settings=params.models,
        vocabulary=data.vocabulary,
        text=params.text,
        pixels=params.pixels,
        synthetic=True,
        encoder_file=encoder_file,
        frozen_encoder=True,
    ).save(folder / "grounded")


def check(name: str, params: Params, data: TrainingData, folder: Path) -> Result:
    """`folder` is as `fit_shared_parts` left it."""
    ends: list[float] = []
    job = Job(name, params.models, params.train, params.encoder, params.text, params.pixels, synthetic=True)
    with TemporaryDirectory(dir=folder) as scratch:
        bundle, encoder_file = Path(scratch), folder / "shared" / SHARED_ENCODER_FILE
        trained = job.run(data, encoder_file, bundle, on_epoch=lambda _: ends.append(time.perf_counter()))
        assert trained
        seal(bundle, name)
        on_gpu, on_cpu = (Predictor.load(bundle, device) for device in (params.train.accelerator, "cpu"))
        disagreement = abs(likelihood(on_cpu.saved, data) / likelihood(on_gpu.saved, data) - 1)
        answer(on_gpu)
        outcome = answer(on_cpu)
    losses = [epoch["held_out/loss"] for epoch in trained.history if "held_out/loss" in epoch]
    return Result(losses[0], losses[-1], len(data.training) / (ends[-1] - ends[-2]), outcome, disagreement)


def seal(bundle: Path, name: str) -> Path:
    shutil.copytree(bundle.parent / "shared", bundle, dirs_exist_ok=True)
    lineage = Lineage(data_hash="", code_version="", code_hash="", params={})
    return Bundle.seal(bundle, name, True, lineage).folder


def answer(predictor: Predictor) -> str:
    """What becomes of an unseen phantom, with everything asked for."""
    [draft] = predictor.predict([Study(phantom_study(1, 0).files, variants=2, heat_maps=True, raw=True)])
    return draft.reason.code if isinstance(draft, Refused) else draft.status


def drafting_seconds(predictor: Predictor, count: int) -> tuple[float, float]:
    """For an unseen phantom: the median of each alone, and the mean of all in one call."""
    phantoms = [Study(phantom_study(1, index).files) for index in range(count)]

    def each(studies: list[Study]) -> float:
        started = time.perf_counter()
        predictor.predict(studies)
        return (time.perf_counter() - started) / len(studies)

    each(phantoms)  # the first pass loads the encoder and the kernels
    return statistics.median(each([phantom]) for phantom in phantoms), each(phantoms)


@torch.inference_mode()
def likelihood(saved: SavedModel, data: TrainingData) -> float:
    """Of a held-out study's own report, as a logarithm."""
    study = data.held_out[0]
    features = saved.encoder.features(data.store.get(study.images))
    inputs = collate_inputs([EncodedStudy(features, study.views)], saved.device)
    targets = Targets(*(part.to(saved.device) for part in collate_targets([study.words], [study.sections])))
    return saved.model.read(inputs, targets).log_probabilities.sum().item()


if __name__ == "__main__":
    main()
