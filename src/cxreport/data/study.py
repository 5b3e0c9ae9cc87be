"""A study as its source describes it, identifiers and all. None of these objects is ever written out."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from cxreport.data.listing import File
from cxreport.imaging.radiograph import View

Split = Literal["train", "validation", "test"]
SPLITS: tuple[Split, ...] = ("train", "validation", "test")


class Place(NamedTuple):
    """A file, or a line of it."""

    path: str
    line: int = 0


class Image(NamedTuple):
    file: File
    view: View | None = None
    """What the source says. Otherwise the tags or the picture decide."""


class Text(NamedTuple):
    """A report: as sections, as free text or in a file. A section given by itself takes precedence."""

    findings: str = ""
    impression: str = ""
    indication: str = ""
    free: str = ""
    file: File | None = None
    identifiers: tuple[str, ...] = ()
    """Names and numbers from the report's row, for the scrubber."""


@dataclass(slots=True, repr=False)
class Study:
    id: str
    """A public collection prefixes its ids, as in "iu/12", and so all its layouts agree on them."""
    place: Place
    """Where the report is."""
    images: list[Image]
    text: Text
    patient: str = ""
    record: str = ""
    """The patient's id in the report table, which may number patients otherwise than the images do."""
    accession: str = ""
    split: Split | None = None
    """An official split. Otherwise one is drawn for the patient."""
    public_id: str = ""
    age: float | None = None
    sex: str | None = None
