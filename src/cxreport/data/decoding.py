"""What a worker does with one image file."""

import hashlib
from pathlib import Path
from typing import NamedTuple

from cxreport.data.listing import File
from cxreport.data.study import Image
from cxreport.errors import Refusal
from cxreport.imaging.radiograph import Picture, Tags, View
from cxreport.imaging.read import read_radiograph, read_tags
from cxreport.imaging.settings import PixelRecipe
from cxreport.imaging.views import view_of
from cxreport.settings import Limits


class Failure(NamedTuple):
    reason: str
    detail: str


class ImageFacts(NamedTuple):
    image: str
    """The content key: a hash of the rendered pixels."""
    view: View
    view_from: str
    rows: int
    columns: int
    mean: float
    std: float
    warnings: int


class Decoded(NamedTuple):
    facts: ImageFacts
    tags: Tags


def read_header(file: File, limits: Limits) -> Tags | Failure:
    try:
        return read_tags(Path(file.path), limits)
    except Refusal as refused:
        return Failure(refused.code, refused.message)


def decode(image: Image, recipe: PixelRecipe, limits: Limits, into: dict[str, Picture]) -> Decoded | Failure:
    """The pixels go `into` a dictionary, under their content key."""
    try:
        radiograph = read_radiograph(Path(image.file.path), recipe, limits)
    except Refusal as refused:
        return Failure(refused.code, refused.message)
    key = hashlib.sha256(radiograph.pixels.tobytes()).hexdigest()[:32]
    into[key] = radiograph.pixels
    sample = radiograph.pixels[::4, ::4]
    view = image.view or view_of(radiograph)
    facts = ImageFacts(
        image=key,
        view=view,
        view_from="source" if image.view else "tags" if view == radiograph.tags.view else "picture",
        rows=int(radiograph.rows),
        columns=int(radiograph.columns),
        mean=round(float(sample.mean()), 2),
        std=round(float(sample.std()), 2),
        warnings=len(radiograph.warnings),
    )
    return Decoded(facts, radiograph.tags)
