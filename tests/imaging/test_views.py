from functools import cache

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from cxreport.data.phantoms.study import phantom_study
from cxreport.imaging.header import view_named
from cxreport.imaging.radiograph import Radiograph, Tags
from cxreport.imaging.read import read_radiograph
from cxreport.imaging.settings import PixelRecipe
from cxreport.imaging.views import view_of
from cxreport.settings import Limits


def picture(source):
    return read_radiograph(source, PixelRecipe(), Limits()).pixels


def seen(pixels, tag=None):
    return view_of(Radiograph(pixels, Tags(view=tag), *pixels.shape))


@cache
def phantoms():
    """Frontals, and laterals."""
    studies = [[picture(file) for file in phantom_study(5, index).files] for index in range(16)]
    return [study[0] for study in studies], [lateral for study in studies for lateral in study[1:]]


def test_phantoms_are_told_apart_without_tags_whichever_way_they_face():
    frontals, laterals = phantoms()
    assert {seen(pixels) for pixels in frontals} == {"frontal"}
    assert {seen(pixels[:, ::step]) for pixels in laterals for step in (1, -1)} == {"lateral"}


@pytest.mark.parametrize("degrees", [-20, 12, 90])
def test_a_turned_frontal_stays_frontal(degrees):
    assert {seen(np.array(Image.fromarray(p).rotate(degrees))) for p in phantoms()[0][:4]} == {"frontal"}


def test_a_frontal_with_one_white_lung_stays_frontal():
    for pixels in phantoms()[0][:4]:
        sick = pixels.copy()
        sick[30:, 128:225] = pixels[100:160, 122:134].mean()
        assert seen(sick) == "frontal"


def test_a_plain_picture_overrules_a_wrong_tag():
    frontals, laterals = phantoms()
    assert seen(frontals[0], tag="lateral") == "frontal"
    assert seen(laterals[0], tag="frontal") == "lateral"


def test_the_tag_decides_a_doubtful_picture():
    frontals, laterals = phantoms()
    blends = [
        (laterals[0] + share * (frontals[0] - 1.0 * laterals[0])).astype(np.uint8)
        for share in np.linspace(0, 1, 20)
    ]
    assert [
        pixels
        for pixels in blends
        if (seen(pixels, "frontal"), seen(pixels, "lateral")) == ("frontal", "lateral")
    ]


@pytest.mark.integration
def test_views_agree_with_indiana_from_the_picture_alone_and_in_spite_of_its_tags(real_data):
    """The rule was developed on the studies with an even uid."""
    table = pd.read_csv(real_data / "iu-xray/indiana_projections.csv").query("uid % 2 == 1")
    headers = pd.read_csv(real_data / "iu-xray-extras/dicom-headers.csv.gz", dtype=str).fillna("")
    positions = dict(zip(headers.imageid.str[3:] + ".dcm.png", headers["View Position"], strict=True))
    alone, together, tag_alone = [], [], []
    for name, view in zip(table.filename, table.projection.str.lower(), strict=True):
        file = real_data / "iu-xray/images" / name.replace(".png", ".jpg")
        if file.exists():
            pixels, tag = picture(file), view_named(positions.get(name, ""))
            alone.append(seen(pixels) == view)
            together.append(seen(pixels, tag) == view if tag else alone[-1])
            tag_alone += [tag == view] if tag else []
    for source, agrees in {"picture": alone, "picture and tag": together, "tag": tag_alone}.items():
        print(f"{source}: {sum(agrees)} of {len(agrees)} agree")
    assert min(np.mean(alone), np.mean(together)) >= 0.98


@pytest.mark.integration
def test_bedside_films_are_frontal(real_data):
    files = sorted((real_data / "icu-chest").rglob("*.jpg"), key=lambda file: file.name)
    assert {seen(picture(file)) for file in files[: len(files) // 2]} == {"frontal"}
