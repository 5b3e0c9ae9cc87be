"""What an ingest found, as summary.json holds it."""

import json
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel

from cxreport import atomic
from cxreport.errors import CxreportError, check_format
from cxreport.imaging.settings import PixelRecipe

FORMAT = 1  # of the summary and the tables beside it


class Summary(BaseModel):
    """Counts only: nothing here is about one patient."""

    format: int = FORMAT
    studies: int
    images: int
    rejected: dict[str, int]
    splits: dict[str, int]
    split_by: Literal["patient", "study", "mixed"]
    """Without a patient id, a study is its own patient."""
    sources: dict[str, int]
    synthetic: bool
    data_hash: str
    """Of the images, text and splits. It does not depend on the site key."""
    pixels: PixelRecipe

    @classmethod
    def load(cls, folder: Path) -> Self:
        path = folder / "summary.json"
        if not path.exists():
            raise CxreportError("No data has been ingested in this workspace. Run `cxreport run` first.")
        values = json.loads(path.read_bytes())
        check_format(folder, values["format"], FORMAT)
        return cls.model_validate(values)

    def save(self, folder: Path) -> None:
        atomic.write_text(folder / "summary.json", self.model_dump_json(indent=2) + "\n")
