"""The scheduled check: a verdict, a point on the dashboard, and alerts that are sent once."""

import json
import os
from datetime import UTC, datetime

import httpx
from filelock import FileLock
from pydantic import BaseModel

from cxreport import atomic
from cxreport.console import say
from cxreport.monitoring.alerts import Alert, Alerts
from cxreport.monitoring.check import Check, Monitor, Verdict
from cxreport.monitoring.log import Rows
from cxreport.monitoring.settings import WEBHOOK_VARIABLE, MonitorSettings
from cxreport.workspace import Workspace

_MOST_UNSENT = 100
# The error itself stays on this machine: it names the database and its user.
_UNCHECKED = "The check failed, so nothing is being watched. Run `cxreport monitor` to see the cause."


class Round(BaseModel):
    verdict: Verdict
    opened: list[Alert]
    cleared: list[Alert]
    open: list[Alert]
    undelivered: int
    """Messages that the webhook has not taken. The next round sends them again."""

    @property
    def drift_opened(self) -> bool:
        """Whether the studies or the drafts have changed, which retraining might answer."""
        return any(alert.family in ("inputs", "drafts") for alert in self.opened)

    @property
    def news(self) -> list[str]:
        return _news(self.opened, self.cleared)

    def __str__(self) -> str:
        return "\n".join([str(self.verdict), *self.news, f"Open alerts: {len(self.open)}."])


def watch(workspace: Workspace, settings: MonitorSettings) -> Round:
    webhook = os.environ.get(WEBHOOK_VARIABLE) or settings.webhook
    check, result = update_alerts(workspace, settings, webhook, datetime.now(UTC))
    try:
        publish(workspace, check, settings)
    except Exception as error:  # an alert opens once, so a retry would not find it new
        result.verdict.message += f" The report could not be published ({type(error).__name__}: {error})."
    return result


def update_alerts(
    workspace: Workspace, settings: MonitorSettings, webhook: str, now: datetime
) -> tuple[Check, Round]:
    """It may run at any rate, also twice at once: only new studies move an alert."""
    file = workspace.private("alerts.json")
    monitor = Monitor.of(workspace, settings)

    def announce(version: int | None) -> tuple[list[Alert], list[Alert]]:
        """Saves and sends what has opened and cleared."""
        opened = [alert for alert in alerts.open if alert not in before]
        cleared = [alert for alert in before if alert not in alerts.open]
        if webhook and (opened or cleared):
            alerts.unsent = [*alerts.unsent, _message(opened, cleared, version, now)][-_MOST_UNSENT:]
        alerts.save(file)
        while webhook and alerts.unsent and _deliver(alerts.unsent[0], webhook):
            del alerts.unsent[0]
            alerts.save(file)
        return opened, cleared

    with FileLock(file.with_suffix(".lock")):
        alerts = Alerts.load(file)
        before = list(alerts.open)
        try:
            new = monitor.log.count(Rows(after=alerts.seen_until)) if alerts.seen_until else settings.window
            # At a busy site the window widens, so that no study falls between two rounds.
            check = monitor.check(window=max(new, settings.window), now=now)
        except Exception:
            alerts.note("unchecked", _UNCHECKED)
            announce(None)
            raise
        verdict = check.verdict
        alerts.note("unchecked", None)
        alerts.note("silence", verdict.message if verdict.status == "stale" else None)
        if check.judged and new >= settings.fewest_studies:
            alerts.advance(check.alarms, check.until, new, settings.window, check.untested)
        opened, cleared = announce(verdict.version)
    return check, Round(
        verdict=verdict, opened=opened, cleared=cleared, open=alerts.open, undelivered=len(alerts.unsent)
    )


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


def _news(opened: list[Alert], cleared: list[Alert]) -> list[str]:
    return [*(alert.text for alert in opened), *(alert.cleared_text for alert in cleared)]


def _message(opened: list[Alert], cleared: list[Alert], version: int | None, now: datetime) -> str:
    """Chat services show `text`, and pass over the rest."""
    changes = {
        name: [alert.model_dump(include={"family", "device", "text"}) for alert in alerts]
        for name, alerts in [("opened", opened), ("cleared", cleared)]
    }
    text = "\n".join([f"cxreport, version {version}:" if version else "cxreport:", *_news(opened, cleared)])
    return json.dumps({"text": text, "time": now.isoformat(), "version": version, **changes})


def _deliver(message: str, webhook: str) -> bool:
    try:
        reply = httpx.post(webhook, content=message, headers={"Content-Type": "application/json"}, timeout=10)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        cause = type(error).__name__  # its message may hold the URL, which may hold a secret
    else:
        if reply.is_success:
            return True
        cause = f"status {reply.status_code}"
    say(f"The webhook did not take an alert ({cause}). The next check sends it again.")
    return False
