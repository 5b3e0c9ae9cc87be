"""A study as a caller gives it, and the checks that need no network."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from cxreport.errors import Refusal
from cxreport.imaging.radiograph import Radiograph
from cxreport.imaging.read import read_radiograph
from cxreport.imaging.settings import PixelRecipe
from cxreport.inference.screen_tags import of_image
from cxreport.settings import Limits

MOST_VARIANTS = 20


@dataclass(frozen=True)
class Study:
    images: Sequence[bytes | Path | str]
    """Each a DICOM, PNG or JPEG file: its content, or its path."""
    indication: str = ""
    variants: int = 0
    """How many other wordings to write."""
    heat_maps: bool = False
    raw: bool = False
    """Also gives the model's text as it was before the draft checks."""


def read_study(
    study: Study, recipe: PixelRecipe, limits: Limits, map_images: Callable[..., Iterable[Radiograph]] = map
) -> list[Radiograph]:
    """One bad image refuses the whole study: a draft from the others would pass for a reading of all."""
    _check(study, limits)

    def read(index: int) -> Radiograph:
        image = study.images[index]
        try:
            return read_radiograph(Path(image) if isinstance(image, str) else image, recipe, limits)
        except Refusal as refusal:
            raise of_image(refusal, index, len(study.images)) from None

    return list(map_images(read, range(len(study.images))))


def _check(study: Study, limits: Limits) -> None:
    if isinstance(study.images, bytes | str | Path):
        raise TypeError("Study.images takes a list of images.")
    if not study.images:
        raise Refusal("no_image", "The study holds no image. Send at least one frontal chest radiograph.")
    if len(study.images) > limits.images_per_study:
        raise Refusal(
            "too_many_images",
            f"The study holds {len(study.images)} images, and the limit is {limits.images_per_study}.",
        )
    if len(study.indication) > limits.indication_characters:
        raise Refusal(
            "indication_too_long", f"The indication is longer than {limits.indication_characters} characters."
        )
    if not 0 <= study.variants <= MOST_VARIANTS:
        raise Refusal("too_many_variants", f"Ask for between 0 and {MOST_VARIANTS} variants.")
