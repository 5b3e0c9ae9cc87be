"""Whether the latest traffic still looks like its reference."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Self

from cxreport.inference.bundle import Bundle
from cxreport.inference.signals import Family
from cxreport.monitoring.alarms import FEWEST_REFERENCE_STUDIES, Alarm, Comparison, find_alarms
from cxreport.monitoring.log import PredictionLog, Rows
from cxreport.monitoring.settings import MOST_ROWS, MonitorSettings
from cxreport.monitoring.signals import WATCHED
from cxreport.monitoring.traffic import Traffic, read_traffic
from cxreport.monitoring.verdict import Change, Service, Summary, Verdict
from cxreport.registry.registry import Registry
from cxreport.workspace import Workspace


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
        if (hours := self._silent_hours(version, now)) > settings.stale_hours:
            verdict.status = "stale"
            verdict.message = (
                f"No draft has been made for {hours:,.0f} hours. Check that the service gets studies."
            )
            return Check(verdict, traffic)
        return _judge(verdict, traffic, settings)

    def _silent_hours(self, version: int | None, now: datetime) -> float:
        """Since the last draft, or since the first refusal if there has been no draft."""
        own = {"version": version} if version else {}
        last = self.log.latest(1, status="drafted", **own)
        if last.empty:
            last = self.log.read(Rows(first=1))
        return (now - last["time"].iloc[0]) / timedelta(hours=1)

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
    verdict.message = _what_was_compared(traffic, settings, traffic.drafts in ready, bool(alarms))
    # The test cannot see this if the log's first rows were as bad, or are all that there is.
    requests = traffic.requests.window
    refused = int((requests["outcome"] != "drafted").sum())
    mostly_refused = len(requests) >= settings.fewest_studies and refused > len(requests) / 2
    if not (alarms or mostly_refused or traffic.drafts in ready):
        return Check(verdict, traffic)

    verdict.status = "drift" if alarms or mostly_refused else "ok"
    verdict.alarms = [Change.of(alarm) for alarm in alarms]
    verdict.signals = {name: _summary(name, one, p_values[name]) for one in ready for name in one.signals}
    verdict.drifted = [name for name in verdict.signals if p_values[name] <= settings.false_alarm_rate]
    if mostly_refused:
        verdict.message += f" Most studies are refused: {refused:,} of the last {len(requests):,}."
        if "outcome" not in verdict.drifted:
            verdict.drifted.append("outcome")
    return Check(verdict, traffic, alarms)


def _what_was_compared(traffic: Traffic, settings: MonitorSettings, tested: bool, changed: bool) -> str:
    references = len(traffic.drafts.reference)
    if traffic.studies < settings.fewest_studies:
        return f"A check needs {settings.fewest_studies} drafts by one version, and has {traffic.studies}."
    if not tested:
        return f"The model's reference holds only {references} studies. Train it on more data."
    source = "drafts of the adopted period" if traffic.adopted else "validation studies"
    message = (
        f"The last {traffic.studies:,} drafts of version {traffic.version} were compared with "
        f"{references:,} {source}, and {'something has changed' if changed else 'no signal differs'}."
    )
    if settings.reference_until and not traffic.adopted:
        message += " The adopted period holds too few drafts of this version."
    return message


def _summary(name: str, comparison: Comparison, p_value: float) -> Summary:
    window, reference = comparison.window[name], comparison.reference[name]
    if WATCHED[name].kind == "category" or window.isna().all():
        return Summary(p_value=p_value)
    return Summary(p_value=p_value, mean=window.mean(), reference_mean=reference.mean())
