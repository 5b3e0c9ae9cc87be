"""Turns the alarms of successive checks into alerts, each of which opens once and clears once."""

from collections.abc import Collection, Sequence
from datetime import datetime
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel

from cxreport import atomic
from cxreport.errors import CxreportError, check_format
from cxreport.inference.signals import Family
from cxreport.monitoring.alarms import Alarm

FORMAT = 1

_SUBJECTS = {
    "inputs": "the images or their tags",
    "drafts": "the drafts",
    "service": "refusals or speed",
    "feedback": "the readers' edits",
}
_ALARMS_TOLD = 3

Outage = Literal["silence", "unchecked"]


class Alert(BaseModel):
    """One for each family of signals and device, since one cause moves many signals."""

    family: Family | Outage
    device: str | None = None
    text: str
    quiet_studies: int = 0

    def covers(self, alarm: Alarm) -> bool:
        return alarm.family == self.family and self.device in (None, alarm.device)

    @property
    def cleared_text(self) -> str:
        if self.family == "silence":
            return "Cleared: drafts are being made again."
        if self.family == "unchecked":
            return "Cleared: the check works again."
        return f"Cleared: the change in {_subject(self.family, self.device)} is no longer seen."


class News(BaseModel):
    opened: list[Alert]
    cleared: list[Alert]

    @property
    def lines(self) -> list[str]:
        return [*(alert.text for alert in self.opened), *(alert.cleared_text for alert in self.cleared)]


class Alerts(BaseModel):
    """What is remembered from one check to the next."""

    format: int = FORMAT
    seen_until: datetime | None = None
    suspected: dict[str, datetime] = {}
    """For each signal in alarm, the end of the window that first showed it."""
    open: list[Alert] = []
    unsent: list[str] = []
    """Messages as JSON, until the webhook has taken them."""

    @classmethod
    def load(cls, file: Path) -> Self:
        try:
            alerts = cls.model_validate_json(file.read_bytes()) if file.exists() else cls()
        except ValueError as error:
            raise CxreportError(f"{file} cannot be read. Delete it, and lasting alerts open anew.") from error
        check_format(file, alerts.format, FORMAT)
        return alerts

    def save(self, file: Path) -> None:
        atomic.write_text(file, self.model_dump_json(indent=2))

    def advance(
        self,
        alarms: Sequence[Alarm],
        until: datetime,
        new_studies: int,
        window: int,
        untested: Collection[Family] = (),
    ) -> None:
        """An alarm opens an alert once later studies show it too. Half a window with no alarm clears it."""
        lasting: dict[tuple[Family, str | None], list[Alarm]] = {}
        for alarm in alarms:
            if alarm.signal in self.suspected and alarm.persists_after(self.suspected[alarm.signal]):
                lasting.setdefault((alarm.family, alarm.device), []).append(alarm)
        for alert in self.open:
            if any(map(alert.covers, alarms)):
                alert.quiet_studies = 0
            elif alert.family not in untested:
                alert.quiet_studies += new_studies
        self.open = [alert for alert in self.open if alert.quiet_studies < window / 2]
        known = {(alert.family, alert.device) for alert in self.open}
        for (family, device), found in lasting.items():
            if (family, device) not in known:
                lines = [f"A change in {_subject(family, device)}.", *map(str, found[:_ALARMS_TOLD])]
                if others := [alarm.signal for alarm in found[_ALARMS_TOLD:]]:
                    lines.append(f"These moved too: {', '.join(others)}.")
                self.open.append(Alert(family=family, device=device, text=" ".join(lines)))
        self.suspected = {alarm.signal: self.suspected.get(alarm.signal, until) for alarm in alarms}
        self.seen_until = until

    def news(self, before: Sequence[Alert]) -> News:
        """`before` holds the alerts that were open earlier."""
        return News(
            opened=[alert for alert in self.open if alert not in before],
            cleared=[alert for alert in before if alert not in self.open],
        )

    def note(self, outage: Outage, text: str | None) -> None:
        """An outage brings no new studies to wait for, so its alert opens and clears at once."""
        if text is None:
            self.open = [alert for alert in self.open if alert.family != outage]
        elif all(alert.family != outage for alert in self.open):
            self.open.append(Alert(family=outage, text=text))


def _subject(family: Family, device: str | None) -> str:
    return _SUBJECTS[family] + (f" on {device}" if device else "")
