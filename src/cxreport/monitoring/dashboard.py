"""The Evidently project that holds each check's report, and the web interface that shows it."""

import secrets
import socket
import uuid
from pathlib import Path

import uvicorn
from evidently.core.report import Snapshot
from evidently.sdk.models import (
    DashboardModel,
    DashboardPanelPlot,
    PanelMetric,
    ProjectModel,
)
from evidently.sdk.panels import bar_plot_panel, line_plot_panel
from evidently.ui.service.app import create_app, get_config
from evidently.ui.storage.local.base import LocalState

from cxreport.console import say
from cxreport.errors import CxreportError
from cxreport.monitoring.readings import CHARTS, Chart
from cxreport.monitoring.snapshot import Reading

PROJECT = uuid.uuid5(uuid.NAMESPACE_OID, "cxreport")
# Evidently's server holds every report in memory.
_MOST_SNAPSHOTS = 500


class Dashboard:
    def __init__(self, folder: Path) -> None:
        """The panels are written anew each time, so that they follow the installed version."""
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        self._state = LocalState(str(folder))
        if PROJECT not in self._state.list_projects():
            about = "Drift shows that something has changed, not that the drafts are wrong."
            self._state.write_project(ProjectModel(id=PROJECT, name="cxreport", description=about))
        self._state.write_dashboard(PROJECT, DashboardModel(tabs=[], panels=list(map(_panel, CHARTS))))

    def add(self, snapshot: Snapshot) -> None:
        """Its id is its time, so that the same studies give one point, and the oldest sort first."""
        model = snapshot.to_snapshot_model()
        known = sorted(self._state.list_snapshots(PROJECT), key=str)
        name = uuid.UUID(int=round(model.timestamp.timestamp() * 1e6) << 64)
        if name not in known:
            self._state.write_snapshot(PROJECT, name, model)
            for old in known[: -_MOST_SNAPSHOTS + 1]:
                self._state.delete_snapshot(PROJECT, old)

    def serve(self, listener: socket.socket) -> None:
        """Until it is interrupted. Nobody is told the secret that writing needs, so it is read-only."""
        app = create_app(get_config(workspace=str(self._folder), secret=secrets.token_hex()))
        host, port = listener.getsockname()
        say(f"The dashboard is at http://{host}:{port}/projects/{PROJECT}. Stop it with Ctrl-C.")
        uvicorn.Server(uvicorn.Config(app, log_level="warning", access_log=False)).run([listener])


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port))
    except OSError as error:
        raise CxreportError(
            f"Cannot listen on {host}, port {port}. Choose another --host or --port."
        ) from error


def _panel(chart: Chart) -> DashboardPanelPlot:
    values = [PanelMetric(legend="{{line}}", metric=Reading.__name__, metric_labels={"chart": chart.title})]
    if chart.form == "bar":
        return bar_plot_panel(chart.title, values, chart.description, size="half", stacked=True)
    return line_plot_panel(chart.title, values, chart.description, size="half")
