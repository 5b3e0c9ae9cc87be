"""What the data must satisfy before training."""

from pydantic import Field, PositiveInt

from cxreport.settings import Settings


class ValidationSettings(Settings):
    min_studies: PositiveInt = 2
    """In each split."""
    min_usable_share: float = Field(0.5, ge=0, le=1)
    """The share of studies that must have a frontal view, and the share that must have a report."""
    min_image_side: PositiveInt = 64
    """In pixels, before resizing."""
    max_odd_share: float = Field(0.05, ge=0, lt=1)
    """The share of images that may be tiny or nearly blank."""
