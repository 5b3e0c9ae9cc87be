"""The scheduled check: a verdict, a point on the dashboard, and alerts that are sent once."""

import os
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock

from cxreport import atomic
from cxreport.monitoring import heartbeat, webhook
from cxreport.monitoring.alerts import Alert, Alerts, News
from cxreport.monitoring.check import Check, Monitor
from cxreport.monitoring.log import Rows
from cxreport.monitoring.settings import WEBHOOK_VARIABLE, MonitorSettings
from cxreport.monitoring.verdict import Verdict
from cxreport.workspace import Workspace

_MOST_UNSENT = 100
# The error itself stays on this machine: it names the database and its user.
_UNCHECKED = "The check failed, so nothing is being watched. Run `cxreport monitor` to see the cause."


class Round(News):
    verdict: Verdict
    open: list[Alert]
    undelivered: int
    """Messages that the webhook has not taken. The next round sends them again."""

    @property
    def drift_opened(self) -> bool:
        """Whether the studies or the drafts have changed, which retraining might answer."""
        return any(alert.family in ("inputs", "drafts") for alert in self.opened)

    def __str__(self) -> str:
        lines = [str(self.verdict), *self.lines, f"Open alerts: {len(self.open)}."]
        if self.undelivered:
            lines.append(f"Messages that the webhook has not taken yet: {self.undelivered}.")
        return "\n".join(lines)


def watch(workspace: Workspace, settings: MonitorSettings) -> Round:
    url = os.environ.get(WEBHOOK_VARIABLE) or settings.webhook
    check, result = update_alerts(workspace, settings, url, datetime.now(UTC))
    try:
        publish(workspace, check, settings)
    except Exception as error:  # an alert opens once, so a retry would not find it new
        result.verdict.message += f" The report could not be published ({type(error).__name__}: {error})."
    return result


def update_alerts(
    workspace: Workspace, settings: MonitorSettings, url: str, now: datetime
) -> tuple[Check, Round]:
    """It may run at any rate, also twice at once: only new studies move an alert. `url` is the webhook's."""
    file = workspace.private("alerts.json")
    with FileLock(file.with_suffix(".lock")):
        alerts = Alerts.load(file)
        before = list(alerts.open)
        try:
            check = _advance(alerts, Monitor.of(workspace, settings), now)
        except Exception:
            alerts.note("unchecked", _UNCHECKED)
            _save_and_send(alerts, file, url, webhook.message(alerts.news(before), None, now))
            raise
        news = alerts.news(before)
        _save_and_send(alerts, file, url, webhook.message(news, check.verdict.version, now))
    undelivered = len(alerts.unsent) if url else 0
    if not undelivered:
        heartbeat.beat(workspace)
    return check, Round(**dict(news), verdict=check.verdict, open=alerts.open, undelivered=undelivered)


def _advance(alerts: Alerts, monitor: Monitor, now: datetime) -> Check:
    settings = monitor.settings
    new = monitor.log.count(Rows(after=alerts.seen_until)) if alerts.seen_until else settings.window
    # At a busy site the window widens, so that no study falls between two rounds.
    check = monitor.check(window=max(new, settings.window), now=now)
    alerts.note("unchecked", None)
    alerts.note("silence", check.verdict.message if check.verdict.status == "stale" else None)
    if check.judged and new >= settings.fewest_studies:
        alerts.advance(check.alarms, check.until, new, settings.window, check.untested)
    return check


def _save_and_send(alerts: Alerts, file: Path, url: str, message: str | None) -> None:
    """A message is saved before it is sent, so that a kill in between loses none."""
    if url and message:
        alerts.unsent = [*alerts.unsent, message][-_MOST_UNSENT:]
    alerts.save(file)
    while url and alerts.unsent and webhook.deliver(alerts.unsent[0], url):
        del alerts.unsent[0]
        alerts.save(file)


def publish(workspace: Workspace, check: Check, settings: MonitorSettings, dashboard: bool = True) -> None:
    """Saves the check's report as a page, and adds it to the dashboard."""
    page = workspace.reports / "monitor.html"
    page.unlink(missing_ok=True)  # an old page must not pass for this check's
    if check.judged:
        from cxreport.monitoring.dashboard import Dashboard  # Evidently takes seconds to import
        from cxreport.monitoring.snapshot import snapshot

        report = snapshot(check, settings.false_alarm_rate)
        atomic.write_text(page, report.get_html_str(as_iframe=False))
        check.verdict.page = page
        if dashboard:
            Dashboard(workspace.private("dashboard")).add(report)
