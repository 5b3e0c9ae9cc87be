import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real radiographs and reports, which is not part of the project."""
    folder = os.environ.get("CXREPORT_TEST_DATA")
    if not folder:
        pytest.skip("CXREPORT_TEST_DATA does not name a folder of real data")
    return Path(folder).resolve()
