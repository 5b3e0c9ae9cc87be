import os
import shutil
import subprocess
import tempfile
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import psycopg
import pytest
import sqlalchemy as sql

from cxreport.monitoring import simulation
from cxreport.monitoring.check import Monitor
from cxreport.monitoring.log import PredictionLog
from cxreport.monitoring.settings import MonitorSettings
from cxreport.workspace import Workspace


class Site:
    """A workspace with one version, whose log gets a made-up study a minute."""

    def __init__(self, folder):
        self.workspace, self.settings = Workspace(folder), MonitorSettings()
        self.log = PredictionLog.of(self.workspace, self.settings)
        self.now = datetime(2030, 1, 1, tzinfo=UTC)
        self.served = []
        self._rng = np.random.default_rng(0)
        simulation.register(self.workspace, self.studies(200))

    def studies(self, count):
        return simulation.studies(count, self._rng)

    def serve(self, table, version=1, **changes):
        start, self.now = self.now, self.now + timedelta(minutes=len(table))
        entries = simulation.entries(table, start, self.now, version)
        entries = [entry.model_copy(update=changes) for entry in entries]
        self.log.append(entries)
        self.served += entries
        return entries

    @property
    def monitor(self):
        return Monitor.of(self.workspace, self.settings)

    def verdict(self, last=200, version=None):
        return self.monitor.check(last, last, version, self.now).verdict


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)


@pytest.fixture(scope="session")
def postgresql():
    """A server of our own, on a Unix socket alone. It gives the socket's folder."""
    found = shutil.which("pg_ctl") or max(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), default=None)
    if not found:
        pytest.skip("PostgreSQL is not installed")
    user = "nobody" if os.geteuid() == 0 else None  # it will not run as root

    with tempfile.TemporaryDirectory() as folder:

        def control(*arguments):
            subprocess.run(
                [found, "-s", "-D", f"{folder}/data", *arguments], user=user, cwd=folder, check=True
            )

        if user:
            shutil.chown(folder, user)
        control("init", "-o", "--no-sync --auth=trust --username=cxreport")
        control("start", "-l", f"{folder}/log", "-o", f"-F -h '' -k {folder}")
        yield folder
        control("stop", "-m", "immediate")


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.integration)])
def url(request, tmp_path):
    """An empty database of each kind."""
    if request.param == "sqlite":
        return sql.URL.create("sqlite", database=str(tmp_path / "log.sqlite"))
    host, name = request.getfixturevalue("postgresql"), f"log_{uuid.uuid4().hex}"
    with psycopg.connect(host=host, user="cxreport", dbname="postgres", autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return sql.make_url(f"postgresql://cxreport@/{name}?host={host}")
