"""The registry's append-only history, from which its whole state follows."""

import getpass
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from cxreport import atomic
from cxreport.errors import CxreportError

Action = Literal["passed", "refused", "promoted", "forced", "retired", "deployed", "rolled_back"]


class Event(BaseModel):
    action: Action
    version: int
    reasons: list[str] = []
    time: datetime = Field(default_factory=lambda: datetime.now(UTC).replace(microsecond=0))
    user: str = Field(default_factory=getpass.getuser)

    def __str__(self) -> str:
        version = f"version {self.version}"
        what = f"rolled back to {version}" if self.action == "rolled_back" else f"{version} {self.action}"
        return f"{self.time:%Y-%m-%d %H:%M:%S}Z  {self.user}  {what}. {' '.join(self.reasons)}".rstrip()


@dataclass
class State:
    champion: int | None = None
    champions: list[int] = field(default_factory=list)  # every one so far, oldest first
    deployments: list[int] = field(default_factory=list)  # a stack: a rollback pops it
    verdicts: dict[int, Event] = field(default_factory=dict)  # the gate's latest word on each version


class History:
    """One file an event, so that a kill leaves each one whole or absent. Writers hold the registry's lock."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def events(self) -> list[Event]:
        return [_read(file) for file in self._files()]

    def append(self, event: Event) -> None:
        number = max((int(file.stem) for file in self._files()), default=0) + 1
        atomic.write_text(self.folder / f"{number:08}.json", event.model_dump_json() + "\n")

    def state(self) -> State:
        state = State()
        for event in self.events():
            match event.action:
                case "passed" | "refused":
                    state.verdicts[event.version] = event
                case "promoted" | "forced":
                    state.champion = event.version
                    state.champions.append(event.version)
                case "retired":
                    state.champion = None
                    state.champions.clear()  # so that a first real deployment has no phantom one before it
                case "deployed":
                    if not state.deployments:  # until now, the service ran on whichever was champion
                        state.deployments = [past for past in state.champions if past != event.version][-1:]
                    state.deployments.append(event.version)
                case "rolled_back":
                    state.deployments.pop()
        return state

    def _files(self) -> list[Path]:
        return sorted(self.folder.glob("[0-9]*.json"))


def _read(file: Path) -> Event:
    try:
        return Event.model_validate_json(file.read_bytes())
    except ValidationError as error:
        raise CxreportError(
            f"The registry's history is damaged at {file}. Restore it from a backup."
        ) from error
