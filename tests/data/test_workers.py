import os
import signal
from itertools import count, islice

import pytest

from cxreport.data.settings import WorkerSettings
from cxreport.data.workers import Workers
from cxreport.errors import CxreportError

pytestmark = pytest.mark.integration


def test_results_keep_their_order_and_items_are_drawn_only_as_needed():
    with Workers(WorkerSettings(processes=2)) as workers:
        assert list(islice(workers.map(str, count()), 12)) == [str(number) for number in range(12)]


def test_only_the_item_that_kills_its_worker_is_lost():
    harmless, fatal = signal.SIGCONT, signal.SIGKILL  # each worker sends them to itself
    with Workers(WorkerSettings(processes=2)) as workers:
        results = workers.map(signal.raise_signal, [harmless, fatal, harmless], crashed=lambda _: "crashed")
        assert list(results) == [None, "crashed", None]


def test_workers_that_cannot_start_are_an_error_and_no_item_is_blamed():
    class FatalToLoad:
        def __reduce__(self):
            return os._exit, (1,)

    with Workers(WorkerSettings(processes=2)) as workers, pytest.raises(CxreportError, match="before they"):
        list(workers.map(FatalToLoad(), range(3), crashed=lambda _: "crashed"))
