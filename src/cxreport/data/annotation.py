"""R2Gen's annotation file: {"train": [...], "val": [...], "test": [...]}, with an entry for each example."""

import re
from dataclasses import dataclass
from pathlib import Path

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError

from cxreport.data.sources import indiana
from cxreport.data.study import SPLITS, Split
from cxreport.errors import CxreportError

_MIMIC_PATH = re.compile(r"p(\d{8})/s(\d{8})/")


class _Entry(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: str
    report: str = ""
    image_path: list[str] = []
    study_id: str = ""
    subject_id: str = ""


class _Annotation(BaseModel):
    train: list[_Entry]
    validation: list[_Entry] = Field(validation_alias=AliasChoices("val", "validate", "validation"))
    test: list[_Entry]


@dataclass(frozen=True, slots=True, repr=False)
class Annotated:
    public_id: str
    split: Split
    patient: str
    report: str
    image_paths: list[str]


def read_annotation(path: Path) -> dict[str, Annotated]:
    """By study id. MIMIC's file has an entry for each image, and the first names the study."""
    try:
        annotation = _Annotation.model_validate_json(path.read_text(encoding="utf-8-sig", errors="replace"))
    except ValidationError as error:
        fault = error.errors()[0]
        raise CxreportError(
            f"{path.name} is not an R2Gen annotation file, with lists `train`, `val` and `test` of entries "
            f"that have an `id`. Mend it at {'.'.join(map(str, fault['loc'])) or 'the top'}: {fault['msg']}."
        ) from None
    studies: dict[str, Annotated] = {}
    for split in SPLITS:
        for number, entry in enumerate(getattr(annotation, split), 1):
            study, patient = _ids(entry)
            known = studies.setdefault(study, Annotated(entry.id, split, patient, entry.report, []))
            if known.split != split:
                raise CxreportError(
                    f"Entry {number} of the {split} split in {path.name} is a study that its {known.split} "
                    "split has too. Remove one of them."
                )
            known.image_paths.extend(entry.image_path)
    return studies


def _ids(entry: _Entry) -> tuple[str, str]:
    if entry.study_id and entry.subject_id:
        return f"mimic/{entry.study_id}", f"mimic/{entry.subject_id}"
    if match := _MIMIC_PATH.search("".join(entry.image_path[:1])):
        return f"mimic/{match[2]}", f"mimic/{match[1]}"
    return (entry.id.upper().startswith("CXR") and indiana.study_id(entry.id)) or entry.id.upper(), ""
