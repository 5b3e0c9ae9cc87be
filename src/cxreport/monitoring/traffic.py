"""One version's latest traffic from the log, each part beside the reference that it is compared with."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from cxreport.monitoring.alarms import Comparison
from cxreport.monitoring.log import PredictionLog, Rows
from cxreport.monitoring.settings import MOST_ROWS, MonitorSettings
from cxreport.monitoring.signals import OF_DRAFTS, OF_FEEDBACK, OF_REQUESTS

# Validation studies tell nothing of refusals, speed or edits. For those, the log's first rows stand in.
_BASELINE_ROWS = 300
_NOT_NUMBERS = ["time", "device", "outcome"]


@dataclass(frozen=True, eq=False)
class Traffic:
    version: int
    drafts: Comparison
    requests: Comparison
    feedback: Comparison
    adopted: bool
    """Whether the drafts' reference is the site's own period, and not the bundle's."""
    studies: int
    """The drafts that the window stands for. A window holds a sample of a larger number."""
    radiologists: pd.DataFrame
    """The lengths of the validation studies' real reports."""

    @property
    def comparisons(self) -> list[Comparison]:
        return [self.drafts, self.requests, self.feedback]


def read_traffic(
    log: PredictionLog,
    version: int,
    bundled: Mapping[str, Any],
    settings: MonitorSettings,
    window: int,
    history: int,
) -> Traffic:
    """`bundled` is the version's own reference. `history` says how far a device's window may reach back."""
    period = Rows(after=settings.reference_from, until=settings.reference_until)
    recent = Rows({"version": version}, last=max(history, window))

    def against_the_site(feedback: bool, signals: Iterable[str]) -> Comparison:
        baseline = log.read(replace(period, feedback=feedback), MOST_ROWS) if period.until else pd.DataFrame()
        if len(baseline) < settings.fewest_studies:
            baseline = log.read(Rows(first=_BASELINE_ROWS, feedback=feedback))
        end = baseline["time"].max() if len(baseline) else None
        latest = log.read(replace(recent, feedback=feedback), MOST_ROWS)
        if not feedback:
            baseline, latest = (_with_outcomes(rows, settings) for rows in (baseline, latest))
        later = latest[latest["time"] > end] if end else latest
        # Until enough has come after the baseline, the latest rows are shown but not tested.
        tested = len(later) >= settings.fewest_studies
        return compare(later if tested else latest, baseline if tested else baseline[:0], window, signals)

    drafted: dict[str, str | int] = {"version": version, "status": "drafted"}
    own = log.read(replace(period, matching=drafted), MOST_ROWS) if period.until else pd.DataFrame()
    adopted = len(own) >= settings.fewest_studies
    drafts = replace(recent, matching=drafted, after=period.until if adopted else None)
    reference = pd.DataFrame(bundled)
    return Traffic(
        version,
        compare(log.read(drafts, MOST_ROWS), own if adopted else reference, window, OF_DRAFTS),
        against_the_site(False, OF_REQUESTS),
        against_the_site(True, OF_FEEDBACK),
        adopted,
        log.count(replace(drafts, last=window)),
        reference.filter(like="radiologist_").rename(columns=lambda name: name.removeprefix("radiologist_")),
    )


def compare(
    history: pd.DataFrame, reference: pd.DataFrame, window: int, signals: Iterable[str]
) -> Comparison:
    """A signal of which the reference has no value, such as a device in a JPEG archive, is not tested."""
    signals = list(signals)
    numbers = [name for name in signals if name not in _NOT_NUMBERS]

    def typed(rows: pd.DataFrame) -> pd.DataFrame:
        rest = rows.reindex(columns=_NOT_NUMBERS).astype({"device": object, "outcome": object})
        table = pd.DataFrame(rows.reindex(columns=numbers).to_numpy(float), rows.index, numbers)
        return pd.concat([table, rest], axis=1)

    history, reference = typed(history), typed(reference)
    known = reference.notna().any()
    return Comparison(history, reference, window, [name for name in signals if known[name]])


def _with_outcomes(entries: pd.DataFrame, settings: MonitorSettings) -> pd.DataFrame:
    return entries.assign(
        outcome=entries["reason"].where(entries["status"] == "refused", "drafted"),
        slow=entries["seconds"].astype(float) > settings.slow_seconds,
    )
