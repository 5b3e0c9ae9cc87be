"""How pixels are rendered, and how many phantoms are drawn."""

from typing import Literal

from pydantic import Field, NonNegativeInt, PositiveInt

from cxreport.settings import Settings

Rendering = Literal["auto", "presentation", "percentile", "equalised"]


class PixelRecipe(Settings):
    size: int = Field(default=256, ge=32, le=2048)
    """The side of the square picture that is stored, in pixels. The whole image is squashed to fit."""
    rendering: Rendering = "auto"
    """How DICOM becomes grey levels: presentation, percentile, equalised, or auto to suit the source."""


class PhantomSettings(Settings):
    studies: PositiveInt = 600
    """How many synthetic studies stand in for the data while data.path is empty."""
    seed: NonNegativeInt = 0
