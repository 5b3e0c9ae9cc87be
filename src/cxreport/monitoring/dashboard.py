"""The Evidently project that holds each check's report, and the web interface that shows it."""

import secrets
import socket
import uuid
from ipaddress import ip_address
from pathlib import Path
from tempfile import TemporaryDirectory

import uvicorn
from evidently.core.report import Snapshot
from evidently.sdk.models import DashboardModel, DashboardPanelPlot, PanelMetric, ProjectModel
from evidently.sdk.panels import bar_plot_panel, line_plot_panel
from evidently.ui.service.app import create_app, get_config
from evidently.ui.storage.local.base import SNAPSHOTS_DIR_NAME, LocalState

from cxreport.console import say
from cxreport.errors import CxreportError
from cxreport.monitoring.charts import CHARTS, Chart
from cxreport.monitoring.snapshot import Reading

PROJECT = uuid.uuid5(uuid.NAMESPACE_OID, "cxreport")
# Evidently's server holds every report in memory.
_MOST_SNAPSHOTS = 500


class Dashboard:
    def __init__(self, folder: Path) -> None:
        """The panels are written anew each time, so that they follow the installed version."""
        self._folder = folder
        self._snapshots = folder / str(PROJECT) / SNAPSHOTS_DIR_NAME
        state = LocalState(str(folder))
        if not self._snapshots.exists():
            about = "Drift shows that something has changed, not that the drafts are wrong."
            state.write_project(ProjectModel(id=PROJECT, name="cxreport", description=about))
            self._snapshots.mkdir(exist_ok=True)
        state.write_dashboard(PROJECT, DashboardModel(tabs=[], panels=list(map(_panel, CHARTS))))

    def add(self, snapshot: Snapshot) -> None:
        """Its id is its time, so that the same studies give one point, and the oldest sort first."""
        model = snapshot.to_snapshot_model()
        name = uuid.UUID(int=round(model.timestamp.timestamp() * 1e6) << 64)
        # Made outside and moved in, so that a running server sees a new file, and never half of one.
        with TemporaryDirectory(dir=self._folder.parent) as scratch:
            LocalState(scratch).write_snapshot(PROJECT, name, model)
            [file] = Path(scratch).rglob("*.json")
            if not (self._snapshots / file.name).exists():
                file.replace(self._snapshots / file.name)
        for old in sorted(self._snapshots.iterdir())[:-_MOST_SNAPSHOTS]:
            old.unlink(missing_ok=True)

    def serve(self, listener: socket.socket, live: bool) -> None:
        """Until it is interrupted. Nobody is told the secret that writing needs, so it is read-only."""
        config = get_config(workspace=str(self._folder), secret=secrets.token_hex())
        config.storage.autorefresh = live  # its watcher never stops, and fails when the folder is deleted
        app = create_app(config)
        host, port, *_ = listener.getsockname()
        host = f"[{host}]" if ":" in host else host
        say(f"The dashboard is at http://{host}:{port}/projects/{PROJECT}. Stop it with Ctrl-C.")
        uvicorn.Server(uvicorn.Config(app, log_level="warning", access_log=False)).run([listener])


def listen(host: str, port: int, behind_proxy: bool) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        if not (ip_address(address[0]).is_loopback or behind_proxy):
            raise CxreportError(
                f"The dashboard has no login, so on {host} other machines could read it. Reach it with "
                "`ssh -L`, or add --behind-proxy if only a proxy with a login can reach that address."
            )
        return socket.create_server(address, family=family)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise CxreportError(
            f"Cannot listen on {host}, port {port}: {cause}. Choose another with --port or --host."
        ) from error


def _panel(chart: Chart) -> DashboardPanelPlot:
    values = [PanelMetric(legend="{{line}}", metric=Reading.__name__, metric_labels={"chart": chart.title})]
    if chart.form == "bar":
        return bar_plot_panel(chart.title, values, chart.description, size="half", stacked=True)
    return line_plot_panel(chart.title, values, chart.description, size="half")
