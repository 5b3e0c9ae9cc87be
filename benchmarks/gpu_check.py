"""Trains and times every model on a GPU in mixed precision, then drafts from each bundle on the CPU.

The studies are generated and the encoders are random, so nothing is downloaded. Run it as `make gpu-check`.
"""

import shutil
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import torch

from cxreport import params as tree
from cxreport.data.phantoms.study import phantom_study
from cxreport.data.store import ArrayStore
from cxreport.inference.bundle import Bundle, Lineage
from cxreport.inference.draft import Refused
from cxreport.inference.predictor import Predictor, Study
from cxreport.models.batching import EncodedStudy, collate_inputs, collate_targets
from cxreport.models.contract import FINDINGS, IMPRESSION, Targets
from cxreport.models.encoder import ENCODER_FILE, Encoder
from cxreport.models.settings import ModelsSettings
from cxreport.params import Params
from cxreport.text.vocabulary import Vocabulary
from cxreport.training.batches import TrainingData, TrainingStudy
from cxreport.training.job import Job

STUDIES, HELD_OUT = 256, 16
SENTENCES = [  # without, then with, a bright patch in the matching corner of the image
    ("the heart is normal in size", "the heart is enlarged"),
    ("there is no pleural effusion", "there is a small right pleural effusion"),
    ("no pneumothorax is seen", "there is a left apical pneumothorax"),
    ("the lungs are clear of focal consolidation", "there is consolidation in the left lower lobe"),
]
CLOSING = ["the bones of the chest are intact", "the findings are as described above"]


class Result(NamedTuple):
    first_loss: float
    last_loss: float
    studies_per_second: float  # over the last epoch, with its drafting of the held-out studies
    outcome: str  # "drafted", or the code of the refusal
    disagreement: float  # of the CPU with the GPU, on the log-likelihood of a report


def main() -> None:
    if not torch.cuda.is_available():
        sys.exit("Error: PyTorch sees no GPU here, so nothing was checked. Run this on a machine with one.")
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}, {STUDIES} two-view studies\n")
    print(
        "| Model | Training | Held-out loss | Studies a second | GPU memory | CPU draft | CPU against GPU |"
    )
    print("|---|---|---|---|---|---|---|")
    failed = []
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        data = generate(folder, STUDIES, HELD_OUT, Params().pixels.size)
        Encoder.create(Params().encoder.model_copy(update={"pretrained": False})).save(folder / ENCODER_FILE)
        for name in ModelsSettings.model_fields:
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
                if result.outcome not in ("drafted", "no_text"):  # two epochs may not finish a sentence
                    failed.append(f"The bundle of {name} ({setup}) refused a phantom.")
                if not result.disagreement < 0.02:
                    failed.append(f"The CPU and the GPU disagree on {name} ({setup}).")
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


def generate(folder: Path, studies: int, held_out: int, size: int) -> TrainingData:
    """Reports of the usual length, and a vocabulary of the usual size."""
    words = " ".join([*sum(SENTENCES, ()), *CLOSING]).split()
    vocabulary = Vocabulary([*words, *(f"word{number}" for number in range(1000))])
    random = np.random.default_rng(0)
    pixels = random.integers(128, size=(studies + held_out, 2, size, size), dtype=np.uint8)
    made = []
    for number, images in enumerate(pixels):
        present = random.random(len(SENTENCES)) < 0.3
        images += 127 * np.kron(present.reshape(2, 2), np.ones((size // 2, size // 2), np.uint8))
        texts = [*(pair[int(drawn)] for pair, drawn in zip(SENTENCES, present, strict=True)), *CLOSING]
        made.append(
            TrainingStudy(
                images=[f"{number} frontal", f"{number} lateral"],
                views=["frontal", "lateral"],
                indication=vocabulary.encode(["chest", "findings"]),
                words=[vocabulary.encode(text.split()) for text in texts],
                sections=[FINDINGS] * (len(texts) - 1) + [IMPRESSION],
                reference=". ".join(texts),
            )
        )
    store = ArrayStore(folder / "stores", "generated", (size, size), np.uint8)
    store.append([key for study in made for key in study.images], pixels.reshape(-1, size, size))
    return TrainingData(made[:studies], made[studies:], vocabulary, store)


def check(name: str, params: Params, data: TrainingData, folder: Path) -> Result:
    """`folder` holds the shared encoder."""
    ends: list[float] = []
    job = Job(name, params.models, params.train, params.encoder, params.text, params.pixels, synthetic=True)
    with TemporaryDirectory(dir=folder) as scratch:
        bundle = Path(scratch)
        trained = job.run(
            data, folder / ENCODER_FILE, bundle, on_epoch=lambda _: ends.append(time.perf_counter())
        )
        assert trained
        if not (bundle / ENCODER_FILE).exists():
            shutil.copy(folder / ENCODER_FILE, bundle)
        Bundle.seal(bundle, name, True, Lineage(data_hash="", code_version="", code_hash="", params={}))
        study = data.held_out[0]
        (_, on_gpu), (outcome, on_cpu) = (
            use(Predictor.load(bundle, device), study, data.store.get(study.images))
            for device in (params.train.accelerator, "cpu")
        )
    losses = [epoch["held_out/loss"] for epoch in trained.history if "held_out/loss" in epoch]
    speed = len(data.training) / (ends[-1] - ends[-2])
    return Result(losses[0], losses[-1], speed, outcome, abs(on_cpu / on_gpu - 1))


@torch.inference_mode()
def use(predictor: Predictor, study: TrainingStudy, pixels: np.ndarray) -> tuple[str, float]:
    """What becomes of a phantom, and the log-likelihood of the study's own report."""
    [draft] = predictor.predict([Study(phantom_study(0, 0).files)])
    outcome = draft.reason.code if isinstance(draft, Refused) else draft.status
    device = predictor.saved.device
    inputs = collate_inputs([EncodedStudy(predictor.encode(pixels), study.views)], device)
    targets = Targets(*(part.to(device) for part in collate_targets([study.words], [study.sections])))
    return outcome, predictor.saved.model.read(inputs, targets).log_probabilities.sum().item()


if __name__ == "__main__":
    main()
