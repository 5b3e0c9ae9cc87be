"""A bundle: one flat folder that is the whole model, with a checksum for each of its files."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel

from cxreport.errors import CxreportError, check_format

FORMAT = 1
MANIFEST = "bundle.json"
REFERENCE = "reference.json"
CARD = "card.md"
COMPETENCE = "competence.json"
# The classifier and the screen work on this encoder. So does the model, unless it has one of its own.
SHARED_ENCODER_FILE = "shared-encoder.safetensors"


class Lineage(BaseModel):
    data_hash: str
    code_version: str
    code_hash: str
    params: dict[str, Any]


class Manifest(BaseModel):
    format: int = FORMAT
    name: str
    version: str | None = None  # set in the registry's copy
    synthetic: bool
    lineage: Lineage
    checksums: dict[str, str]


@dataclass(frozen=True)
class Bundle:
    folder: Path
    manifest: Manifest

    @classmethod
    def seal(cls, folder: Path, name: str, synthetic: bool, lineage: Lineage) -> Self:
        """Makes a bundle of the files that are in the folder."""
        checksums = {file.name: _checksum(file) for file in sorted(folder.iterdir()) if file.name != MANIFEST}
        manifest = Manifest(name=name, synthetic=synthetic, lineage=lineage, checksums=checksums)
        return cls._write(folder, manifest)

    @classmethod
    def open(cls, folder: Path) -> Self:
        """Reads the manifest alone. Call `verify` before using the other files."""
        if not (folder / MANIFEST).is_file():
            raise CxreportError(f"{folder} is not a model bundle: it has no {MANIFEST}.")
        try:
            record = json.loads((folder / MANIFEST).read_bytes())
            check_format(folder, record["format"], FORMAT)
            manifest = Manifest.model_validate(record["manifest"] | {"format": record["format"]})
            if record["checksum"] != _text_checksum(record["manifest"]):
                raise _damaged(folder, MANIFEST)
        except (ValueError, KeyError, TypeError) as error:
            raise _damaged(folder, MANIFEST) from error
        return cls(folder, manifest)

    def verify(self) -> Self:
        for name, checksum in self.manifest.checksums.items():
            if not (self.folder / name).is_file() or _checksum(self.folder / name) != checksum:
                raise _damaged(self.folder, name)
        return self

    def stamped(self, version: str) -> Self:
        return self._write(self.folder, self.manifest.model_copy(update={"version": version}))

    @property
    def name(self) -> str:
        return self.manifest.name

    @property
    def synthetic(self) -> bool:
        return self.manifest.synthetic

    @property
    def digest(self) -> str:
        """The same for two copies of one bundle, whatever their version numbers."""
        return _text_checksum(self.manifest.model_dump(exclude={"version"}))

    @property
    def version(self) -> str:
        return self.manifest.version or f"unregistered-{self.digest[:8]}"

    @cached_property
    def reference(self) -> dict[str, list[Any]]:
        """Signals of studies that the model did not train on, which monitoring compares traffic with."""
        return json.loads((self.folder / REFERENCE).read_bytes())

    @classmethod
    def _write(cls, folder: Path, manifest: Manifest) -> Self:
        fields = manifest.model_dump(exclude={"format"})
        record = {"format": manifest.format, "checksum": _text_checksum(fields), "manifest": fields}
        (folder / MANIFEST).write_text(json.dumps(record, indent=2) + "\n")
        return cls(folder, manifest)


def _checksum(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _text_checksum(fields: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()


def _damaged(folder: Path, name: str) -> CxreportError:
    return CxreportError(
        f"The bundle {folder} is damaged: {name} does not match its checksum. "
        "Restore it from a backup, or use another version."
    )
