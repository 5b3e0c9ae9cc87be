import os
import shutil
import subprocess
import tempfile
import uuid
from pathlib import Path

import psycopg
import pytest
import sqlalchemy as sql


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
