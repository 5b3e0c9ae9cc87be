"""Whether the latest drafts still look like the ones that the model wrote for held-out studies."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

import pandas as pd
from pydantic import BaseModel

from cxreport.inference.bundle import Bundle
from cxreport.monitoring.log import PredictionLog
from cxreport.monitoring.settings import MonitorSettings
from cxreport.registry.registry import Registry
from cxreport.workspace import Workspace

# Below this the test could miss even drafts of half the length, and "ok" would mean nothing.
_FEWEST_REFERENCE_STUDIES = 5


class Signal(BaseModel):
    mean: float
    reference_mean: float
    p_value: float


class Verdict(BaseModel):
    status: Literal["ok", "drift", "too_little_data", "stale"]
    studies: int
    drifted: list[str] = []
    message: str
    version: int | None = None
    signals: dict[str, Signal] = {}
    page: Path | None = None

    def __str__(self) -> str:
        lines = [f"{self.status}: {self.message}"]
        for name, signal in self.signals.items():
            lines.append(
                f"  {name:16}mean {signal.mean:6.1f}, reference {signal.reference_mean:6.1f}, "
                f"p = {signal.p_value:.2g}{'  DRIFTED' * (name in self.drifted)}"
            )
        return "\n".join([*lines, f"The distributions are in {self.page}"] if self.page else lines)


def check(workspace: Workspace, settings: MonitorSettings, last: int | None = None) -> Verdict:
    """Checks the version that drafted last, since each version has a reference of its own."""
    log = PredictionLog.of(workspace, settings)
    page = workspace.reports / "monitor.html"
    page.unlink(missing_ok=True)  # an old page must not pass for this check's
    newest = log.latest(1, status="drafted")
    if newest.empty:
        message = "The log holds no draft yet. It fills as `cxreport serve` answers."
        return Verdict(status="too_little_data", studies=0, message=message)
    version = Registry(workspace.private("registry")).find(int(newest["version"].iloc[0]))
    drafts = log.latest(last or settings.window, status="drafted", version=version.number)
    verdict = judge(drafts, Bundle.open(version.bundle).reference, settings, page)
    return verdict.model_copy(update={"version": version.number})


def judge(
    drafts: pd.DataFrame, reference: Mapping[str, Sequence[float]], settings: MonitorSettings, page: Path
) -> Verdict:
    """`drafts` are rows of the log, at least one."""
    count = len(drafts)
    hours = (pd.Timestamp.now("UTC") - drafts["time"].max()) / pd.Timedelta(hours=1)
    if hours > settings.stale_hours:
        message = f"The last draft was {hours:,.0f} hours ago. Check that the service runs and gets studies."
        return Verdict(status="stale", studies=count, message=message)
    if count < settings.fewest_studies:
        message = f"A check needs {settings.fewest_studies} drafts by one version, and has {count}."
        return Verdict(status="too_little_data", studies=count, message=message)
    expected = pd.DataFrame({name: values for name, values in reference.items() if name in drafts})
    if len(expected) < _FEWEST_REFERENCE_STUDIES:
        message = f"The model's reference holds only {len(expected)} studies. Train it on more data."
        return Verdict(status="too_little_data", studies=count, message=message)

    from cxreport.monitoring.drift import p_values  # Evidently takes seconds to import

    threshold = settings.false_alarm_rate / len(expected.columns)  # Bonferroni
    signals = {
        name: Signal(mean=drafts[name].mean(), reference_mean=expected[name].mean(), p_value=p_value)
        for name, p_value in p_values(drafts[expected.columns], expected, threshold, page).items()
    }
    drifted = [name for name, signal in signals.items() if signal.p_value <= threshold]
    return Verdict(
        status="drift" if drifted else "ok",
        studies=count,
        drifted=drifted,
        message=f"The last {count:,} drafts {'differ' if drifted else 'show no difference'} "
        f"from the model's drafts for {len(expected):,} held-out studies.",
        signals=signals,
        page=page,
    )
