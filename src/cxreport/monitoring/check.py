"""Whether the latest traffic still looks like its reference."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel

from cxreport.inference.bundle import Bundle
from cxreport.inference.signals import Family
from cxreport.monitoring.alarms import FEWEST_REFERENCE_STUDIES, Alarm, find_alarms
from cxreport.monitoring.log import PredictionLog, Rows
from cxreport.monitoring.settings import MOST_ROWS, MonitorSettings
from cxreport.monitoring.signals import WATCHED
from cxreport.monitoring.traffic import Traffic, read_traffic
from cxreport.registry.registry import Registry
from cxreport.workspace import Workspace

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
        lines = [
            f"{self.status}: {self.message}",
            *(f"- {one.text}" for one in self.alarms[:_ALARMS_PRINTED]),
        ]
        if self.drifted:
            lines.append(f"Drifted: {', '.join(self.drifted)}.")
        if self.service:
            refusals = ", ".join(f"{count} {code}" for code, count in self.service.refusals.items())
            lines.append(
                f"{self.service.studies_in_24_hours:,} studies came in the last 24 hours. "
                f"Latest refusals: {refusals or 'none'}."
            )
        return "\n".join([*lines, f"The distributions are in {self.page}"] if self.page else lines)


@dataclass(frozen=True)
class Check:
    verdict: Verdict
    traffic: Traffic
    alarms: Sequence[Alarm] = ()

    @property
    def judged(self) -> bool:
        return self.verdict.status in ("ok", "drift")

    @property
    def untested(self) -> set[Family]:
        """With too few studies of their own, as after a deploy. That they have no alarm shows nothing."""
        tested = {WATCHED[name].family for name in self.verdict.signals}
        return {signal.family for signal in WATCHED.values()} - tested

    @property
    def until(self) -> datetime:
        """The time of the latest study that it saw."""
        windows = (self.traffic.drafts.window, self.traffic.requests.window)
        return max(window["time"].iloc[-1] for window in windows if len(window)).to_pydatetime()


@dataclass(frozen=True)
class Monitor:
    log: PredictionLog
    registry: Registry
    settings: MonitorSettings

    @classmethod
    def of(cls, workspace: Workspace, settings: MonitorSettings) -> Self:
        return cls(PredictionLog.of(workspace, settings), Registry(workspace.private("registry")), settings)

    def check(
        self, window: int, history: int = MOST_ROWS, version: int | None = None, now: datetime | None = None
    ) -> Check:
        """Checks one version, since each has a reference of its own: by default, the last to answer."""
        settings, now = self.settings, now or datetime.now(UTC)
        newest = self.log.latest(1)
        if newest.empty:
            message = "The log holds no draft yet. It fills as `cxreport serve` answers."
            nothing = read_traffic(self.log, 0, {}, settings, window, history)
            return Check(Verdict(status="too_little_data", studies=0, message=message), nothing)
        served = self.registry.find(version or int(newest["version"].iloc[0]))
        bundled = Bundle.open(served.bundle).reference
        traffic = read_traffic(self.log, served.number, bundled, settings, window, history)
        verdict = Verdict(
            status="too_little_data",
            studies=traffic.studies,
            message="",
            version=served.number,
            service=self._service(served.number, now),
        )
        own = {"version": version} if version else {}
        last = self.log.latest(1, status="drafted", **own)
        since = (last if len(last) else self.log.read(Rows(first=1)))["time"].iloc[0]
        if (hours := (now - since) / timedelta(hours=1)) > settings.stale_hours:
            verdict.status = "stale"
            verdict.message = (
                f"No draft has been made for {hours:,.0f} hours. Check that the service gets studies."
            )
            return Check(verdict, traffic)
        return _judge(verdict, traffic, settings)

    def _service(self, version: int, now: datetime) -> Service:
        entries = self.log.latest(self.settings.window, version=version)
        seconds = entries["seconds"].dropna()
        return Service(
            studies_in_24_hours=self.log.count(Rows(after=now - timedelta(days=1))),
            refusals=entries["reason"].value_counts().to_dict(),
            median_seconds=seconds.median() if len(seconds) else None,
            slowest_seconds=seconds.max() if len(seconds) else None,
        )


def _judge(verdict: Verdict, traffic: Traffic, settings: MonitorSettings) -> Check:
    """Refusals are tested even with too few drafts, since they may be the reason for it."""
    ready = [
        one
        for one in traffic.comparisons
        if one.signals
        and len(one.window) >= settings.fewest_studies
        and len(one.reference) >= FEWEST_REFERENCE_STUDIES
    ]
    p_values, alarms = find_alarms(ready, settings.false_alarm_rate)
    references = len(traffic.drafts.reference)
    if traffic.drafts in ready:
        source = "drafts of the adopted period" if traffic.adopted else "validation studies"
        verdict.message = (
            f"The last {traffic.studies:,} drafts of version {traffic.version} were compared with "
            f"{references:,} {source}, and {'something has changed' if alarms else 'no signal differs'}."
        )
        if settings.reference_until and not traffic.adopted:
            verdict.message += " The adopted period holds too few drafts of this version."
    elif traffic.studies < settings.fewest_studies:
        verdict.message = (
            f"A check needs {settings.fewest_studies} drafts by one version, and has {traffic.studies}."
        )
    else:
        verdict.message = f"The model's reference holds only {references} studies. Train it on more data."
    if not alarms and traffic.drafts not in ready:
        return Check(verdict, traffic)

    verdict.status = "drift" if alarms else "ok"
    verdict.alarms = [
        Change(
            text=str(alarm), **{name: getattr(alarm, name) for name in Change.model_fields if name != "text"}
        )
        for alarm in alarms
    ]
    for comparison in ready:
        for name in comparison.signals:
            summary = verdict.signals[name] = Summary(p_value=p_values[name])
            if WATCHED[name].kind != "category" and comparison.window[name].notna().any():
                summary.mean = float(comparison.window[name].mean())
                summary.reference_mean = float(comparison.reference[name].mean())
    verdict.drifted = [name for name in verdict.signals if p_values[name] <= settings.false_alarm_rate]
    # The test cannot see this if the log's first rows were as bad, or are all that there is.
    requests = traffic.requests.window
    if (refused := int((requests["outcome"] != "drafted").sum())) > len(requests) / 2:
        verdict.status = "drift"
        verdict.drifted = list(dict.fromkeys([*verdict.drifted, "outcome"]))
        verdict.message += f" Most studies are refused: {refused:,} of the last {len(requests):,}."
    return Check(verdict, traffic, alarms)
