"""The screen, fitted on phantoms, with random Fourier features of patches for an encoder."""

from dataclasses import replace

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from cxreport.data.phantoms.study import phantom_study
from cxreport.errors import CxreportError, Refusal
from cxreport.imaging.radiograph import Radiograph, Tags
from cxreport.imaging.read import read_radiograph
from cxreport.imaging.settings import PixelRecipe
from cxreport.inference.screen import MIRRORED, UNFAMILIAR, VIEWS, Screen
from cxreport.settings import Limits
from cxreport.training.screening.fitting import Films, fit_screen
from cxreport.training.screening.settings import ScreenSettings

SETTINGS = ScreenSettings(generated_images=100)
PROJECTION = np.random.default_rng(0).normal(0, 0.006, (16, 64))
PHASES = np.arange(64)
NO_AGES = np.full(30, np.nan)


def encode(pixels):
    patches = pixels.reshape(-1, 8, 4, 8, 4).transpose(0, 1, 3, 2, 4)
    symmetric = (patches / 2 + patches[..., ::-1] / 2).reshape(-1, 64, 16)  # as real encoders learn to be
    return np.cos(symmetric @ PROJECTION + PHASES).astype(np.float16)


def study(*pictures, **tags):
    return [Radiograph(pixels, Tags(**tags), 32, 32) for pixels in pictures]


def code_of(screen, radiographs):
    with pytest.raises(Refusal) as caught:
        screen.admit(radiographs, encode)
    return caught.value.code


@pytest.fixture(scope="module")
def phantoms():
    """[study, view, 32, 32]. The last is never fitted on."""
    studies = (phantom_study(0, index).files for index in range(24))
    recipe = PixelRecipe(size=32)
    return np.array(
        [[read_radiograph(file, recipe, Limits()).pixels for file in files] for files in studies if files[1:]]
    )


def fitted(phantoms, views=VIEWS, ages=NO_AGES, embeddings=None, settings=SETTINGS):
    films = {
        view: Films(some, encode(some))
        for view, some in zip(views, phantoms[:-1].swapaxes(0, 1), strict=False)
    }
    embeddings = (
        films["frontal"].features.astype(np.float32).mean(axis=1) if embeddings is None else embeddings
    )
    return fit_screen(films, embeddings, ages, encode, settings)


@pytest.fixture(scope="module")
def screen(phantoms, tmp_path_factory):
    file = tmp_path_factory.mktemp("screen") / "screen.safetensors"
    fitted(phantoms).save(file)
    return Screen.load(file)


def test_an_unseen_study_is_admitted_in_its_own_order_for_one_encoder_pass(screen, phantoms):
    frontal, lateral = phantoms[-1]
    passes = []
    admitted = screen.admit(study(lateral, frontal, view="frontal"), lambda p: passes.append(p) or encode(p))
    assert admitted.views == ["lateral", "frontal"]
    assert np.array_equal(admitted.features, encode(np.stack([lateral, frontal])))
    assert MIRRORED not in admitted.warnings
    assert len(passes) == 1


@pytest.mark.parametrize("flip", [np.asarray, np.fliplr])
@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_turned_film_is_refused_whether_or_not_it_is_flipped_too(screen, phantoms, turns, flip):
    assert code_of(screen, study(np.rot90(flip(phantoms[-1, 0]), turns))) == "rotated"


def test_a_negative_is_refused(screen, phantoms):
    assert code_of(screen, study(255 - phantoms[-1, 0])) == "inverted"


def test_a_mirrored_film_is_admitted_with_a_warning(screen, phantoms):
    assert MIRRORED in screen.admit(study(phantoms[-1, 0, :, ::-1]), encode).warnings


def test_a_lateral_alone_is_refused(screen, phantoms):
    assert code_of(screen, study(phantoms[-1, 1])) == "no_frontal_view"


def test_one_picture_of_something_else_refuses_the_study(screen, phantoms):
    noise = np.random.default_rng(0).integers(256, size=(32, 32), dtype=np.uint8)
    with pytest.raises(Refusal, match="Image 2 of 2") as caught:
        screen.admit(study(phantoms[-1, 0], noise), encode)
    assert caught.value.code == "not_a_chest_radiograph"


def test_a_chest_from_another_unit_is_admitted_as_unfamiliar(screen, phantoms):
    pale = (255 * (phantoms[-1, 0] / 255) ** 0.7).astype(np.uint8)
    assert UNFAMILIAR in screen.admit(study(pale), encode).warnings


def test_a_model_that_knows_no_ages_refuses_a_child(screen, phantoms):
    assert code_of(screen, study(phantoms[-1, 0], age=9)) == "child"


def test_a_model_without_laterals_asks_for_the_frontal_alone(phantoms):
    screen = fitted(phantoms, views=["frontal"], settings=ScreenSettings(generated_images=50))
    assert screen.admit(study(phantoms[-1, 0]), encode).views == ["frontal"]
    assert code_of(screen, study(*phantoms[-1])) == "lateral_not_learned"


@pytest.mark.parametrize(("children", "youngest"), [([3] * 5, 18), ([1] * 5 + [6.5] * 200, 6)])
def test_children_are_admitted_from_the_age_at_which_there_were_many(phantoms, children, youngest):
    ages = np.array([*children, *[50] * 300, np.nan])
    assert (
        fitted(phantoms, ["frontal"], ages, settings=ScreenSettings(generated_images=50)).youngest == youngest
    )


def test_the_asked_share_of_unseen_studies_is_unfamiliar(screen, phantoms):
    rng = np.random.default_rng(0)
    known, unseen = np.split(rng.normal(size=(8000, 64)) @ rng.normal(size=(64, 64)), 2)
    settings = ScreenSettings(generated_images=50, unfamiliar_share=0.1)
    screen = fitted(phantoms, ["frontal"], embeddings=known, settings=settings)
    screen = replace(
        screen, kinds=np.outer(np.arange(len(screen.kinds)) == 1024, np.eye(11)[0])
    )  # all frontal
    flagged = [UNFAMILIAR in screen.admit_encoded(np.tile(one, (1, 64, 1))).warnings for one in unseen[:1000]]
    assert 0.07 < np.mean(flagged) < 0.13


def test_a_newer_format_is_a_clear_error(screen, tmp_path):
    file = tmp_path / "screen.safetensors"
    screen.save(file)
    save_file(load_file(file), tmp_path / "newer", {"format": "2"})
    with pytest.raises(CxreportError, match="newer cxreport"):
        Screen.load(tmp_path / "newer")
