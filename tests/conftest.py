import gc
import os
import shutil
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings
from programs import cxreport

gc.set_threshold(100_000)  # as the command line does
settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


def pytest_collection_modifyitems(items):
    """The longest file starts, and trains the shared workspace. Files that do not wait for that come next."""
    longest = Path(__file__).with_name("scheduling") / "test_service.py"
    waiting = {item.path for item in items if "trained_workspace" in item.fixturenames}
    items.sort(key=lambda item: (item.path != longest, item.path in waiting))


@pytest.fixture(scope="session")
def real_data():
    """The folder of real radiographs and reports, which is not part of the project."""
    folder = os.environ.get("CXREPORT_TEST_DATA")
    if not folder:
        pytest.skip("CXREPORT_TEST_DATA does not name a folder of real data")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def trained_workspace(tmp_path_factory, worker_id):
    """A workspace after one run of the tiny profile, with a champion. Copy it before changing it."""
    own = tmp_path_factory.getbasetemp()
    shared = own if worker_id == "master" else own.parent  # parallel workers train it once between them
    folder = shared / "trained"
    with FileLock(shared / "trained.lock"):
        if not folder.exists():
            if ready := os.environ.get("CXREPORT_TEST_WORKSPACE"):
                shutil.copytree(ready, folder, symlinks=True)
            else:
                cxreport("init", folder)
                cxreport("run", "--profile", "tiny", cwd=folder)
    return folder
