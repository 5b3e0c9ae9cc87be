"""Writes the prediction log from a thread of its own, so that trouble with it never costs a draft."""

import threading
import uuid
from collections import deque
from pathlib import Path
from typing import Self

from cxreport import atomic
from cxreport.console import say
from cxreport.errors import CxreportError
from cxreport.monitoring.log import Entry, PredictionLog

_MOST_WAITING = 50_000
_BATCH = 1000
_PAUSES_BEFORE_A_RETRY = 25


class Recorder:
    """Entries wait in memory while the log is down, and in `folder` between runs of the service."""

    def __init__(self, log: PredictionLog, folder: Path, pause: float = 0.2) -> None:
        self.failing = False
        self.dropped = 0
        self._log = log
        self._folder = folder
        self._pause = pause
        self._waiting: deque[Entry] = deque()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._work, name="prediction log", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._thread.join(timeout=2)
        if left := self._waiting.copy():
            lines = "".join(f"{entry.model_dump_json()}\n" for entry in left)
            atomic.write_text(self._folder / f"{uuid.uuid4().hex}.jsonl", lines)
            say(f"{len(left):,} entries wait in {self._folder}. The next start adds them to the log.")

    @property
    def backlog(self) -> int:
        return len(self._waiting)

    def record(self, entry: Entry) -> None:
        if self.backlog < _MOST_WAITING:
            self._waiting.append(entry)
        else:
            self.dropped += 1

    def _work(self) -> None:
        self._flush(catch_up=True)
        while not self._closing.wait(self._pause * (_PAUSES_BEFORE_A_RETRY if self.failing else 1)):
            self._flush(catch_up=self.failing)
        self._flush(catch_up=False)

    def _flush(self, catch_up: bool) -> None:
        try:
            while self._waiting:
                batch = [self._waiting[index] for index in range(min(self.backlog, _BATCH))]
                self._log.append(batch)
                for _ in batch:
                    self._waiting.popleft()
            if catch_up:
                self._catch_up()
        except Exception as error:
            if not self.failing:
                cause = error if isinstance(error, CxreportError | OSError) else type(error).__name__
                say(f"Drafting goes on, but its entries have to wait. {cause}")
            self.failing = True
        else:
            if self.failing:
                say("The prediction log works again.")
            self.failing = False

    def _catch_up(self) -> None:
        self._log.append([])  # shows trouble at the start, and not with the first study
        for file in self._folder.glob("*.jsonl"):
            self._log.append([Entry.model_validate_json(line) for line in file.read_bytes().splitlines()])
            file.unlink(missing_ok=True)
