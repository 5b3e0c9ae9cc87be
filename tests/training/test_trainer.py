import signal
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from training import archive

from cxreport.data.store import ArrayStore
from cxreport.errors import CxreportError
from cxreport.models.encoder import Encoder
from cxreport.models.saved import SavedModel
from cxreport.training import learner, trainer
from cxreport.training.job import Job
from cxreport.training.trainer import train

NAME = "img_rnn"


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return archive.with_features(tmp_path_factory.mktemp("store"))


@pytest.fixture(scope="module")
def first_run(data, tmp_path_factory):
    """Of two epochs. It leaves the checkpoint of the first."""
    return run(data, weight_decay=0, checkpoints=tmp_path_factory.mktemp("checkpoints"))


def run(data, *changes, checkpoints=None, on_epoch=lambda history: None, name=NAME, **fit):
    own = archive.settings(name, *changes, **fit)
    return train(name, own.models, own.train, data, checkpoints=checkpoints, on_epoch=on_epoch)


def run_job(folder, **fit):
    own = archive.settings(NAME, **fit)
    Encoder.create(own.encoder).save(folder / "shared")
    job = Job(NAME, own.models, own.train, own.encoder, own.text, own.pixels, synthetic=True)
    job.run(archive.with_pixels(folder), folder / "shared", folder / "model", folder / "checkpoints")
    return SavedModel.load(folder / "model", "cpu", folder / "shared")


def test_it_stops_when_nothing_improves_and_keeps_the_best_clinical_score(data, monkeypatch):
    """The learning rate is too small to change a weight, so the scores alone decide."""
    scores = iter([0.1, 0.4, 0.2, 0.3, 0.9])
    monkeypatch.setattr(learner, "micro_f1", lambda *_: next(scores))
    trained = run(data, epochs=9, patience=2, learning_rate=1e-30)
    assert (trained.chosen, len(trained.history)) == (1, 4)


def test_the_chosen_epochs_weights_are_the_result(data, monkeypatch):
    first = run(data, epochs=1, schedule="constant", learning_rate=1e-4)
    scores = iter([0.5, 0.1])
    monkeypatch.setattr(learner, "micro_f1", lambda *_: next(scores))
    longer = run(data, epochs=2, schedule="constant", learning_rate=1e-4)
    torch.testing.assert_close(longer.model.state_dict(), first.model.state_dict(), rtol=0, atol=0)


def test_training_goes_on_from_the_pretraining_epoch_with_the_best_recall(data, monkeypatch):
    def pretrained(*recalls):
        summary, waiting = learner.Learner._summary, list(recalls)
        with monkeypatch.context() as patch:
            patch.setattr(
                learner.Learner,
                "_summary",
                lambda self: (
                    summary(self) | ({"pretrain/held_out/recall": waiting.pop(0)} if waiting else {})
                ),
            )
            phase = {"models": {"orthogonal": {"pretraining_epochs": len(recalls)}}}
            return run(data, phase, name="orthogonal", epochs=1).history[-1]["held_out/loss"]

    assert pretrained(0.5, 0.2) == pretrained(0.5, 0.5) != pretrained(0.2, 0.5)


@pytest.mark.parametrize(
    "changed", ["nothing", "a setting", "the seed", "a report", "the features", "the code"]
)
def test_only_the_same_run_takes_up_a_checkpoint(changed, data, first_run, tmp_path, monkeypatch):
    def stop(history):
        raise InterruptedError(len(history))

    first_run.checkpoint.copy_into(tmp_path)
    if changed == "a report":
        data = replace(data, training=[replace(data.training[0], words=[[4], [5], [6]]), *data.training[1:]])
    if changed == "the features":
        store = ArrayStore(tmp_path, "another encoder", data.store.shape, np.float16)
        store.append(archive.KEYS, data.store.get(archive.KEYS))
        data = replace(data, store=store)
    if changed == "the code":
        monkeypatch.setattr(trainer, "code_fingerprint", lambda module: "edited")
    seed = {"train": {"seed": int(changed == "the seed")}}
    with pytest.raises(InterruptedError) as first_epoch:
        run(data, seed, weight_decay=int(changed == "a setting"), checkpoints=tmp_path, on_epoch=stop)
    assert first_epoch.value.args == (2 if changed == "nothing" else 1,)


def test_another_seed_gives_other_weights(data, first_run):
    other = run(data, {"train": {"seed": 1}}, weight_decay=0)
    assert not any(map(torch.equal, other.model.parameters(), first_run.model.parameters(), strict=True))


def test_a_run_that_is_told_to_stop_ends_as_a_failure(data):
    with pytest.raises(CxreportError, match="was stopped"):
        run(data, epochs=3, on_epoch=lambda _: signal.raise_signal(signal.SIGTERM))


def test_a_loss_that_diverges_stops_the_run(data):
    with pytest.raises(CxreportError, match=r"Not finite: loss.*fit\.learning_rate"):
        run(data, learning_rate=1e30)


def test_damaged_features_are_named_as_the_cause(data, tmp_path):
    store = ArrayStore(tmp_path, "damaged", data.store.shape, np.float16)
    features = data.store.get(archive.KEYS)
    features[-1, 0, 0] = np.nan
    store.append(archive.KEYS, features)
    with pytest.raises(CxreportError, match="Stored image features are not finite"):
        run(replace(data, store=store))


def test_more_gpus_than_there_are_is_an_error(data):
    with pytest.raises(CxreportError, match="asks for 99 GPUs"):
        run(data, {"train": {"accelerator": "cuda", "devices": 99}})


def test_rebalancing_weighs_the_studies_that_name_a_finding(data, monkeypatch):
    seen, plan = [], learner.plan_epoch
    monkeypatch.setattr(
        learner, "plan_epoch", lambda studies, *rest: seen.extend(studies) or plan(studies, *rest)
    )
    run(data, epochs=1, rebalance=6)
    assert [study.weight for study in seen] == pytest.approx([1.2, 1.2, 0.2, 1.2, 1.2])


@pytest.mark.parametrize("name", ["vti", "orthogonal"])
def test_mixed_precision_gives_nearly_the_same_loss(name, data):
    full, mixed = (
        run(
            data, {"train": {"precision": precision}}, archive.without_noise(name), name=name, epochs=1
        ).history[-1]
        for precision in ("32-true", "bf16-mixed")
    )
    assert full["held_out/loss"] != mixed["held_out/loss"] == pytest.approx(full["held_out/loss"], rel=0.1)


def test_fine_tuning_changes_the_last_block_alone_and_saves_the_encoder(tmp_path):
    saved = run_job(tmp_path, fine_tune=1)
    before = Encoder.load(tmp_path / "shared").frozen_on("cpu").state_dict()
    changed = [
        key for key, value in saved.encoder.state_dict().items() if not torch.equal(value, before[key])
    ]
    assert {key.split(".")[1] for key in changed} == {"layer4"}
    assert not saved.frozen_encoder
    assert list((tmp_path / "checkpoints").iterdir()) == []


def test_a_model_can_have_a_frozen_encoder_of_its_own(tmp_path):
    assert run_job(tmp_path, encoder="test_vit", epochs=1).encoder.blueprint.architecture == "test_vit"


@pytest.mark.integration
def test_training_and_inference_import_without_the_pipelines_libraries():
    absent = ["prefect", "dvc", "dvclive", "great_expectations", "evidently"]
    program = (
        f"import sys; sys.modules.update(dict.fromkeys({absent}));"
        "import cxreport.training.job, cxreport.inference.predictor"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
