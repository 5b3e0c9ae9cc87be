"""What a check says, as `cxreport monitor` prints it."""

from datetime import datetime
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel

from cxreport.monitoring.alarms import Alarm

_ALARMS_PRINTED = 8


class Summary(BaseModel):
    p_value: float
    mean: float | None = None
    reference_mean: float | None = None


class Change(BaseModel):
    signal: str
    device: str | None
    share: float
    reference_share: float
    since: datetime
    p_value: float
    text: str

    @classmethod
    def of(cls, alarm: Alarm) -> Self:
        return cls(
            signal=alarm.signal,
            device=alarm.device,
            share=alarm.share,
            reference_share=alarm.reference_share,
            since=alarm.since,
            p_value=alarm.p_value,
            text=str(alarm),
        )


class Service(BaseModel):
    """Of the version's latest requests, but for the volume, which is that of all versions."""

    studies_in_24_hours: int
    refusals: dict[str, int]
    median_seconds: float | None
    slowest_seconds: float | None


class Verdict(BaseModel):
    status: Literal["ok", "drift", "too_little_data", "stale"]
    studies: int
    drifted: list[str] = []
    message: str
    version: int | None = None
    alarms: list[Change] = []
    signals: dict[str, Summary] = {}
    service: Service | None = None
    page: Path | None = None

    def __str__(self) -> str:
        lines = [f"{self.status}: {self.message}"]
        lines += [f"- {alarm.text}" for alarm in self.alarms[:_ALARMS_PRINTED]]
        if self.drifted:
            lines.append(f"Drifted: {', '.join(self.drifted)}.")
        if self.service:
            refusals = ", ".join(f"{count} {code}" for code, count in self.service.refusals.items())
            lines.append(
                f"{self.service.studies_in_24_hours:,} studies came in the last 24 hours. "
                f"Latest refusals: {refusals or 'none'}."
            )
        return "\n".join(lines)
