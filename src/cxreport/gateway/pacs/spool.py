"""Studies on disk, from their first image to their delivered result, so that a kill loses none.

    format                 the version of this layout
    open/STUDY/            record.json, the images, and the results that wait
    remembered/STUDY       after delivery: the record and the reduced images, encrypted

Every name is a keyed pseudonym. A remembered study's key comes from its Study Instance UID, which is then
nowhere in the spool, so it can be opened only when another image of that study arrives.
"""

import io
import os
import shutil
import threading
import time
import zipfile
from base64 import urlsafe_b64encode
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cryptography.fernet import Fernet, InvalidToken
from filelock import FileLock, Timeout
from pydantic import BaseModel, ConfigDict, ValidationError

from cxreport import atomic
from cxreport.data.site_key import SiteKey
from cxreport.errors import CxreportError, check_format
from cxreport.gateway.pacs.settings import DicomSettings
from cxreport.gateway.results.instance import Reference

FORMAT = 1
REDUCED = ".reduced"
_RECORD = "record.json"
_ROOM_FOR_RESULTS = 64 * 10**6


class SpoolFull(Exception):
    pass


class Record(BaseModel):
    """Writing it is what commits a step. A file that it does not name counts for nothing."""

    model_config = ConfigDict(frozen=True)

    key: str
    sender: str
    images: dict[str, str] = {}
    """The name of each image's file, by the pseudonym of its SOP Instance UID."""
    examined: list[str] = []
    """The images that the latest result took into account."""
    read: list[str] = []
    """Those that it rests on."""
    left_out: dict[str, str] = {}
    """Those that no result will rest on, each with the code of its reason."""
    refused: bool = False
    results: int = 0
    reports: list[Reference] = []
    """The latest result's SR, which the next one supersedes."""
    tries: int = 0
    """Attempts at a result that began and never ended, as when this process was killed."""
    deaths: int = 0
    """Times that a worker died while it held the study."""
    outbox: list[str] = []

    @property
    def needs_result(self) -> bool:
        return not set(self.images.values()) <= set(self.examined)

    def knows(self, image: str, file: str) -> bool:
        """What was refused, or filed under the wrong patient, may come again with the same UID."""
        held = self.images.get(image, "")
        same_patient = held.rpartition("-")[0] == file.rpartition("-")[0]
        return held == file or (same_patient and not self.refused)


@dataclass(frozen=True)
class Spooled:
    record: Record
    size: int
    last_image: float  # on the monotonic clock
    opened: float


class Spool:
    """Any thread may call it. `studies` is replaced, never changed, so reading it needs no lock."""

    def __init__(self, folder: Path, site_key: SiteKey, settings: DicomSettings) -> None:
        self.studies: Mapping[str, Spooled] = {}
        self._open, self._remembered = folder / "open", folder / "remembered"
        self._site_key = site_key
        self._settings = settings
        self._lock = threading.Lock()
        self._check_format(folder / "format")
        for part in (self._open, self._remembered):
            part.mkdir(mode=0o700, exist_ok=True)
        for study in sorted(self._open.iterdir(), key=os.path.getmtime):
            self._resume(study)

    @property
    def size(self) -> int:
        return sum(study.size for study in self.studies.values())

    def add(self, study_uid: str, sop_uid: str, sender: str, content: bytes, patient_id: str = "") -> None:
        """Returns once the image is on the disk, or is known to be a resent one."""
        study, image, patient = (
            self._site_key.pseudonym(*pair)
            for pair in [("study", study_uid), ("image", sop_uid), ("patient", patient_id)]
        )
        key = urlsafe_b64encode(self._site_key.digest("spool", study_uid.encode(errors="replace"))).decode()
        file = f"{image}-{patient}-{self._site_key.digest('content', content)[:8].hex()}"
        with self._lock:
            files: dict[str, bytes] = {}
            if study in self.studies:
                record = self.studies[study].record
            elif files := self._recall(study, key):
                record = Record.model_validate_json(files.pop(_RECORD))
                if record.sender not in self._settings.listed:  # renamed or removed since the delivery
                    record = record.model_copy(update={"sender": sender})
            else:
                record = Record(key=key, sender=sender)
            if record.knows(image, file):
                return
            self._check_room(len(content))
            record = record.model_copy(update={"images": record.images | {image: file}})
            try:
                self._commit(study, record, files | {file: content}, arrival=True)
            except OSError:
                if study not in self.studies:
                    shutil.rmtree(self._open / study, ignore_errors=True)
                raise

    def update(self, study: str, files: Mapping[str, bytes] | None = None, **changes: Any) -> None:
        with self._lock:
            self._commit(study, self.studies[study].record.model_copy(update=changes), files or {})

    def take_from_outbox(self, study: str, file: str) -> None:
        with self._lock:
            record = self.studies[study].record
            outbox = [other for other in record.outbox if other != file]
            self._commit(study, record.model_copy(update={"outbox": outbox}), {})

    def path(self, study: str, file: str) -> Path:
        """Of an image that was deleted with an earlier delivery, its reduced copy's."""
        path = self._open / study / file
        return path if path.exists() else path.with_name(file + REDUCED)

    def close(self, study: str) -> None:
        """Deletes a study whose result is delivered, unless an image has come since."""
        with self._lock:
            record, folder = self.studies[study].record, self._open / study
            if record.needs_result or record.outbox:
                return
            wanted = [file + REDUCED for file in record.images.values() if file not in record.left_out]
            with zipfile.ZipFile(archive := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as packed:
                for name in [_RECORD, *wanted]:
                    packed.write(folder / name, name)
            _write(self._remembered / study, Fernet(record.key).encrypt(archive.getvalue()))
            (folder / _RECORD).unlink()
            shutil.rmtree(folder, ignore_errors=True)  # the next start removes whatever is left
            self.studies = {name: other for name, other in self.studies.items() if name != study}

    def forget_old(self) -> None:
        """Remembered studies go with age, and the oldest sooner if they outgrow `spool_megabytes`."""
        oldest = time.time() - self._settings.remember_days * 86400
        room = self._settings.spool_megabytes * 1e6
        with self._lock:
            files = [(file.stat(), file) for file in self._remembered.iterdir()]
            for stat, file in sorted(files, key=lambda pair: -pair[0].st_mtime):
                room -= stat.st_size
                if stat.st_mtime < oldest or room < 0:
                    file.unlink()

    def _commit(self, study: str, record: Record, files: Mapping[str, bytes], arrival: bool = False) -> None:
        folder, now = self._open / study, time.monotonic()
        before = self.studies.get(study)
        for name, content in {**files, _RECORD: record.model_dump_json().encode()}.items():
            _write(folder / name, content)
        if not before:
            atomic.flush(self._open)
        last_image = before.last_image if before and not arrival else now
        spooled = Spooled(record, _size(folder.iterdir()), last_image, before.opened if before else now)
        self.studies = {**self.studies, study: spooled}

    def _recall(self, study: str, key: str) -> dict[str, bytes]:
        with suppress(FileNotFoundError, InvalidToken):
            archive = Fernet(key).decrypt((self._remembered / study).read_bytes())
            with zipfile.ZipFile(io.BytesIO(archive)) as packed:
                return {name: packed.read(name) for name in packed.namelist()}
        return {}

    def _check_room(self, size: int) -> None:
        # A lone image is always let in, or one within the limits could be turned away for ever.
        over_limit = self.studies and self.size + size > self._settings.spool_megabytes * 1e6
        if over_limit or shutil.disk_usage(self._open).free < size + _ROOM_FOR_RESULTS:
            raise SpoolFull

    def _resume(self, folder: Path) -> None:
        """The quiet time starts again, so a sender that was cut off can finish."""
        try:
            record = Record.model_validate_json((folder / _RECORD).read_bytes())
        except FileNotFoundError:  # never acknowledged, or already delivered
            shutil.rmtree(folder)
        except ValidationError:
            raise CxreportError(
                f"{folder / _RECORD} is damaged. Send the images beside it again, and delete that folder."
            ) from None
        else:
            now = time.monotonic()
            self.studies = {**self.studies, folder.name: Spooled(record, _size(folder.iterdir()), now, now)}

    def _check_format(self, file: Path) -> None:
        if not file.exists():
            atomic.write_text(file, f"{FORMAT}\n")
        check_format(file.parent, int(file.read_text()), FORMAT)


@contextmanager
def own_spool(folder: Path, site_key: SiteKey, settings: DicomSettings) -> Iterator[Spool]:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / "lock").acquire(timeout=0)
    except Timeout:
        raise CxreportError(
            "Another `cxreport serve` runs this workspace's DICOM node. Stop it, or use another workspace."
        ) from None
    with lock:
        yield Spool(folder, site_key, settings)


def _write(path: Path, content: bytes) -> None:
    with atomic.replacing(path) as scratch:
        scratch.write_bytes(content)


def _size(files: Iterable[Path]) -> int:
    return sum(file.stat().st_size for file in files)
