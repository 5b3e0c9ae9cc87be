"""Where a draft's text waits for the signed report: a private file for each, until feedback or expiry."""

import asyncio
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pydantic import BaseModel, ValidationError

from cxreport.console import say
from cxreport.errors import Refusal
from cxreport.gateway.refusals import Unavailable
from cxreport.inference.draft import Draft

FORMAT = 1
_SWEEP_SECONDS = 600
_ROOM_FOR_UPLOADS = 512 * 10**6


class _Waiting(BaseModel):
    format: int = FORMAT
    wordings: list[str] = []  # the report, then its variants


class DraftStore:
    """Files and not a database, whose free pages and journal would keep the text after its deletion."""

    def __init__(self, folder: Path, retention_days: float) -> None:
        self.failing = False
        self._folder = folder
        self._days = retention_days

    def keep(self, draft: Draft) -> None:
        """Never raises, and waits for no disk flush: the draft matters more than its feedback."""
        if not self._days:
            return
        waiting = _Waiting(wordings=[draft.report, *(draft.variants or [])])
        with self._noting_trouble():
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if shutil.disk_usage(self._folder).free < _ROOM_FOR_UPLOADS:
                raise OSError("The disk is nearly full, and what is left is for uploads.")
            with open(self._file(draft.id), "xb", opener=_for_the_owner_alone) as file:
                file.write(waiting.model_dump_json().encode())
            self.failing = False

    def wordings(self, draft_id: str) -> list[str]:
        file = self._file(draft_id)
        try:
            expired, waiting = self._expired(file), _Waiting.model_validate_json(file.read_bytes())
        except FileNotFoundError, ValidationError:  # a power cut can leave a file empty
            raise self._not_found() from None
        except OSError as error:
            message = f"The service cannot read its drafts: {error.strerror}. Tell its operator."
            raise Unavailable("storage_failed", message) from error
        if expired:
            raise self._not_found()
        if waiting.format > FORMAT:
            raise Refusal("newer_format", "A newer cxreport made this draft. Send its report to that one.")
        return waiting.wordings

    def delete(self, draft_id: str) -> None:
        with self._noting_trouble():
            self._file(draft_id).unlink(missing_ok=True)

    def sweep(self) -> None:
        with self._noting_trouble():
            for file in self._folder.glob("*.json"):
                with suppress(FileNotFoundError):
                    if self._expired(file):
                        file.unlink()

    async def run(self) -> None:
        """Sweeps until it is cancelled."""
        while True:
            await asyncio.to_thread(self.sweep)
            await asyncio.sleep(_SWEEP_SECONDS)

    def _file(self, draft_id: str) -> Path:
        return self._folder / f"{draft_id}.json"

    def _expired(self, file: Path) -> bool:
        return time.time() - file.stat().st_mtime > self._days * 24 * 3600

    def _not_found(self) -> Refusal:
        return Refusal(
            "draft_not_found",
            "No draft with this id waits for its report. A draft takes one report, "
            f"within {self._days:g} days (serve.draft_retention_days).",
        )

    @contextmanager
    def _noting_trouble(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if not self.failing:
                say(f"Drafting goes on, but the store for feedback, {self._folder}, is failing. {error}")
            self.failing = True


def _for_the_owner_alone(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
