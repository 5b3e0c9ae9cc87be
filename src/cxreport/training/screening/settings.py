"""How strict the input gate is."""

from pydantic import Field, NonNegativeInt

from cxreport.settings import Settings


class ScreenSettings(Settings):
    generated_images: int = Field(500, ge=50)
    """How many roughened chests and pictures of other things it is fitted on. Each is encoded once."""
    unfamiliar_share: float = Field(0.015, gt=0, lt=1)
    """The share of the archive's own unseen studies that is flagged as unfamiliar."""
    adult_age: NonNegativeInt = 18
    """A younger patient is refused, unless the training studies include many who are as young."""
