"""What must hold for each model of the catalog, trained by the one trainer."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from training import archive

from cxreport import params
from cxreport.models.batching import render
from cxreport.models.catalog import MODELS
from cxreport.models.encoder import Encoder
from cxreport.models.features import store_for
from cxreport.models.saved import SavedModel
from cxreport.training import learner
from cxreport.training.job import Job
from cxreport.training.trainer import train

QUICK_LEARNERS = {"orthogonal": 40, "img_rnn": 40, "img_attn": 55}  # and the updates that they need


class Killed(Exception):
    pass


@pytest.fixture(scope="module", params=MODELS)
def name(request):
    return request.param


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return archive.with_features(tmp_path_factory.mktemp("store"))


@pytest.fixture(scope="module")
def unbroken(name, data):
    own = archive.settings(name)
    return train(name, own.models, own.train, data)


@pytest.fixture(scope="module")
def overfitted(name, data):
    """One long epoch, in which every batch is the five studies."""
    fit, updates = {"epochs": 1, "learning_rate": 0.03}, QUICK_LEARNERS.get(name, 100)
    changes = archive.without_noise(name), {"models": {"orthogonal": {"pretraining_epochs": 0}}}
    own = archive.settings(name, *changes, **fit)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(learner, "plan_epoch", lambda studies, *_: [studies] * updates)
        return train(name, own.models, own.train, data).model


def same_weights(one, other):
    return all(map(torch.equal, one.state_dict().values(), other.state_dict().values(), strict=True))


def job(name, own):
    return Job(name, own.models, own.train, own.encoder, own.text, own.pixels, synthetic=True)


def test_it_learns_a_few_studies_by_heart(overfitted, data):
    drafts = archive.write(overfitted, data.store)
    assert [render(draft, data.vocabulary) for draft in drafts] == [
        study.reference for study in data.held_out
    ]
    assert [[one.section for one in draft] for draft in drafts] == [study.sections for study in data.held_out]


def test_padding_and_neighbours_change_no_draft(overfitted, unbroken, data):
    for model in (overfitted, unbroken.model):  # the second is unsure, so a small leak would change its words
        alone = [archive.write(model, data.store, [study])[0] for study in archive.STUDIES]
        assert archive.write(model, data.store, archive.STUDIES[::-1]) == alone[::-1]


def test_a_run_killed_after_every_epoch_matches_an_unbroken_one(name, data, unbroken, tmp_path):
    own, finished = archive.settings(name), []
    torch.manual_seed(99)  # only the seed of the settings may count

    def kill(history):
        finished.append(len(history))
        if len(history) < len(unbroken.history):
            raise Killed

    for _ in unbroken.history[1:]:
        with pytest.raises(Killed):
            train(name, own.models, own.train, data, checkpoints=tmp_path, on_epoch=kill)
    resumed = train(name, own.models, own.train, data, checkpoints=tmp_path, on_epoch=kill)
    assert finished == list(range(1, len(unbroken.history) + 1))
    assert resumed.history == unbroken.history
    assert same_weights(resumed.model, unbroken.model)


def test_a_saved_model_gives_the_same_drafts(name, tmp_path):
    own, data = archive.settings(name, epochs=1), archive.with_pixels(tmp_path)
    Encoder.create(own.encoder).save(tmp_path / "shared")
    trained = job(name, own).run(data, tmp_path / "shared", tmp_path / "model")
    saved = SavedModel.load(tmp_path / "model", "cpu", tmp_path / "shared")
    features = store_for(saved.encoder_file, data.store)
    assert archive.write(saved.model, features) == archive.write(trained.model, features)
    assert same_weights(saved.model, trained.model)


@pytest.fixture(scope="module")
def updates(tmp_path_factory):
    """The weights that one process, and then two, reach for each model."""
    folder = tmp_path_factory.mktemp("ddp")
    tests = Path(__file__).parents[1]
    path = os.pathsep.join(filter(None, [str(tests), os.environ.get("PYTHONPATH")]))
    script = [sys.executable, tests / "training" / "two_processes.py", folder]
    subprocess.run(script, check=True, env=os.environ | {"PYTHONPATH": path, "OMP_NUM_THREADS": "1"})
    return torch.load(folder / "results.pt")


@pytest.mark.integration
@pytest.mark.parametrize("run", [*MODELS, "fine-tuned"])
def test_two_ddp_processes_match_one(run, updates):
    one, two = updates[run, 1], updates[run, 2]
    assert two["processes"] == 2
    torch.testing.assert_close(two["gradients"], one["gradients"], rtol=1e-3, atol=1e-5)
    for together, alone in zip(two["history"], one["history"], strict=True):
        names = [name for name in alone if "active_units" not in name]  # which is counted batch by batch
        assert [together[name] for name in names] == pytest.approx([alone[name] for name in names], rel=1e-3)


@pytest.mark.integration
@pytest.mark.parametrize("name", ["vti", "orthogonal"])
def test_the_paper_profile_trains_its_whole_encoder(name, tmp_path):
    brief = {"models": {name: {"fit": {"epochs": 1}, "sentence_words": 3, "findings_sentences": 1}}}
    own = params.overlay(params.with_profile(params.Params(), "paper"), brief)
    own = params.overlay(own, {"encoder": {"pretrained": False, "size": 32}, "train": {"accelerator": "cpu"}})
    own = params.overlay(own, {"models": {"orthogonal": {"pretraining_epochs": 1}}})
    job(name, own).run(archive.with_pixels(tmp_path), tmp_path / "unused", tmp_path / "model")

    tuned = SavedModel.load(tmp_path / "model", "cpu").encoder
    architecture = {"vti": "densenet121", "orthogonal": "resnet152"}[name]
    first = Encoder.create(own.encoder.model_copy(update={"name": architecture}))
    assert tuned.blueprint.architecture.startswith(architecture)
    assert not torch.equal(next(tuned.parameters()), next(first.parameters()))
