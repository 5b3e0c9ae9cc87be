"""The rows of `make bench`, their targets, and the clock and scales that fill them."""

import os
import statistics
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import NamedTuple

import psutil

from cxreport.console import say


class Target(NamedTuple):
    must: float
    goal: float | None
    unit: str  # "Y", "s" or "MB"


SMALL_STUDY = Target(2.5, 1.25, "Y")
LARGE_STUDY = Target(4, 2, "Y")
IN_BULK = Target(1.2, 0.6, "Y")
TRAINING = Target(0.3, 0.15, "Y")
ALL_OF_IU = Target(22_000, 10_000, "Y")
MAKE_RUN = Target(300, 120, "s")
NOTHING_CHANGED = Target(8, None, "s")
HELP = Target(0.5, 0.2, "s")
COLD_PREDICT = Target(8, 3, "s")
SERVING_MEMORY = Target(3000, None, "MB")


@dataclass
class Row:
    title: str
    target: Target | None
    seconds: float | None = None
    megabytes: float = 0
    failed: bool = False

    def cells(self, yardstick):
        if self.failed:
            return [self.title, "failed", *[""] * 5]
        timed = ["", ""]
        if self.seconds is not None:
            timed = [_duration(self.seconds), _figure(self.seconds / yardstick)]
        return [self.title, *timed, f"{self.megabytes:,.0f}", *self._against_target(yardstick)]

    def _against_target(self, yardstick):
        if not self.target:
            return ["", "", ""]
        must, goal, unit = self.target
        value = self.megabytes if unit == "MB" else self.seconds / (yardstick if unit == "Y" else 1)
        met = "Goal" if goal and value <= goal else "Must" if value <= must else "neither"
        return [f"{must:,g} {unit}", f"{goal:,g} {unit}" if goal else "", met]


class Table:
    def __init__(self):
        self.rows = []

    @property
    def failed(self):
        return any(row.failed for row in self.rows)

    @contextmanager
    def row(self, title, target=None):
        """The block sets the row's seconds. If it fails, the row says so and the others go on."""
        self.rows.append(row := Row(title, target))
        try:
            yield row
        except Exception as error:
            row.failed = True
            say(f"{title} failed: {error!r}")
        else:
            say(f"{title}: {_duration(row.seconds)}" if row.seconds else title)

    def text(self, yardsticks):
        """The faster of the yardsticks counts, which flatters no row."""
        lines = [["", "Time", "In Y", "Peak MB", "Must", "Goal", "Meets"], ["---", *["--:"] * 5, "---"]]
        lines += [row.cells(min(yardsticks)) for row in self.rows]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        first, last = map(_duration, yardsticks)
        threads = os.environ.get("OMP_NUM_THREADS", "unset")
        heading = (
            f"{os.cpu_count()} cores, OMP_NUM_THREADS {threads}. Y was {first} at first, {last} at last."
        )
        padded = (map(str.ljust, line, widths, strict=True) for line in lines)
        return "\n".join([heading, "", *(f"| {' | '.join(cells)} |" for cells in padded)])


def seconds(work, *arguments):
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def median_seconds(work, items):
    """After one call to warm up, with the first item."""
    first, *others = items
    work(first)
    return statistics.median(seconds(work, item) for item in others)


@contextmanager
def peak_memory(row, pid):
    """Sums the resident memory of a process and its descendants: often at first, then five times a second."""
    done, root = threading.Event(), psutil.Process(pid)

    def watch():
        pause = 0.02
        while True:
            with suppress(psutil.Error):
                family = [root, *root.children(recursive=True)]
                row.megabytes = max(row.megabytes, sum(one.memory_info().rss for one in family) / 1e6)
            if done.wait(pause := min(1.2 * pause, 0.2)):
                return

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()


def _duration(seconds):
    return f"{_figure(1000 * seconds)} ms" if seconds < 1 else f"{_figure(seconds)} s"


def _figure(value):
    return f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2}f}"
