"""What one model wrote for one split, with the labels to judge it by. It is patient-level."""

import json
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Self

from safetensors import SafetensorError
from safetensors import numpy as arrays

from cxreport.errors import CxreportError, check_format
from cxreport.evaluation.clinical import Labels
from cxreport.evaluation.protocol import Protocol

FORMAT = 1
_TEXTS, _LABELS = "evidence.json", "evidence.safetensors"


@dataclass(frozen=True)
class Evidence:
    model: str
    protocol: Protocol
    studies: list[str]
    patients: list[str]
    references: list[str]
    drafts: list[str]
    """The raw text."""
    shuffled_drafts: list[str]
    """The drafts of the first shuffle. The labels cover all of them."""
    labels: dict[str, Labels]
    """Of "reference", "draft", "shuffled", "constant" and "constant_clinical"."""
    served: list[str]
    """What is left of each draft after the draft checks."""
    withheld: float
    """The share of raw sentences of which nothing is served."""

    def save(self, folder: Path) -> None:
        texts = {field.name: getattr(self, field.name) for field in fields(self) if field.name != "labels"}
        document = {"format": FORMAT, **texts, "protocol": self.protocol.model_dump()}
        folder.mkdir(parents=True, exist_ok=True)
        (folder / _TEXTS).write_text(json.dumps(document), encoding="utf-8")
        # Copied, since safetensors writes an array's memory as it lies, whatever its strides.
        (folder / _LABELS).write_bytes(arrays.save({name: each.copy() for name, each in self.labels.items()}))

    @classmethod
    def load(cls, folder: Path) -> Self:
        try:
            document = json.loads((folder / _TEXTS).read_bytes())
            check_format(folder, document.pop("format"), FORMAT)
            protocol = Protocol(**document.pop("protocol"))
            return cls(**document, protocol=protocol, labels=arrays.load((folder / _LABELS).read_bytes()))
        except (FileNotFoundError, KeyError, TypeError, ValueError, SafetensorError) as error:
            raise CxreportError(
                f"The evidence in {folder} is missing or damaged. Restore it, or make it with `cxreport run`."
            ) from error
