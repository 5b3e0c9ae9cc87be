import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings
from programs import cxreport

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real radiographs and reports, which is not part of the project."""
    folder = os.environ.get("CXREPORT_TEST_DATA")
    if not folder:
        pytest.skip("CXREPORT_TEST_DATA does not name a folder of real data")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def trained_workspace(tmp_path_factory):
    """A workspace after one run of the tiny profile, with a champion. Copy it before changing it."""
    folder = tmp_path_factory.mktemp("trained") / "workspace"
    if ready := os.environ.get("CXREPORT_TEST_WORKSPACE"):  # saves a minute while you work on one test
        return Path(shutil.copytree(ready, folder, symlinks=True))
    cxreport("init", folder)
    cxreport("run", "--profile", "tiny", cwd=folder)
    return folder
