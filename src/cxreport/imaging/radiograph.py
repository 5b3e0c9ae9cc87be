"""One canonical radiograph, and what its header said."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import NDArray

View = Literal["frontal", "lateral"]
Picture = NDArray[np.uint8]

# The Manufacturer of a phantom, by which any reader can tell that it shows nobody.
SYNTHETIC_MANUFACTURER = "cxreport synthetic phantom"


@dataclass(frozen=True)
class Tags:
    """PNG and JPEG have a pixel count alone. Whatever could identify a patient is kept out of the repr."""

    patient_id: str = field(default="", repr=False)
    patient_name: str = field(default="", repr=False)
    """As DICOM writes it: FAMILY^GIVEN."""
    birth_date: str = field(default="", repr=False)
    """YYYYMMDD, or empty."""
    accession: str = field(default="", repr=False)
    study_uid: str = field(default="", repr=False)
    study_date: str = field(default="", repr=False)
    """YYYYMMDD, or empty."""
    age: float | None = field(default=None, repr=False)
    """In years."""
    identifiers: tuple[str, ...] = field(default=(), repr=False)
    """Every name, id and institution in the header, for the scrubber."""
    sop_class: str = ""
    modality: str = ""
    body_part: str = ""
    view: View | None = None
    sex: Literal["F", "M"] | None = None
    device: str | None = None
    """Manufacturer and model."""
    synthetic: bool = False
    pixel_count: int = 0
    """Rows times columns, which tells what decoding will cost."""


@dataclass(frozen=True, eq=False)
class Radiograph:
    pixels: Picture = field(repr=False)
    """[size, size], bone bright and air dark, never flipped."""
    tags: Tags
    rows: int
    columns: int
    """With `rows`, the size of the image in its file."""
    warnings: tuple[str, ...] = ()
    """Sentences on what was odd about the file. They hold no patient data."""
