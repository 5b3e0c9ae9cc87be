"""Messages and progress, on standard error. Standard output is kept for results."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

_LOG_EVERY_SECONDS = 20
_stderr = Console(stderr=True, markup=False, highlight=False, emoji=False)


def say(message: str) -> None:
    _stderr.print(message, soft_wrap=True)


@contextmanager
def progress(description: str, total: int) -> Iterator[Callable[[int], None]]:
    """Gives a function that advances a bar. A log file gets a line now and then instead."""
    bar = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(elapsed_when_finished=True),
        console=_stderr,
        redirect_stdout=sys.stdout.isatty(),  # results on their way to a file or a pipe must get there
        disable=not _stderr.is_terminal or total == 0,
    )
    task = bar.add_task(description, total=total)
    started = logged = time.monotonic()
    done = 0

    def advance(steps: int) -> None:
        nonlocal done, logged
        done += steps
        bar.advance(task, steps)
        if bar.disable and done and time.monotonic() - logged > _LOG_EVERY_SECONDS:
            logged = time.monotonic()
            left = timedelta(seconds=round((logged - started) * max(total - done, 0) / done))
            say(f"{description}: {done:,} of {total:,}, {left} left")

    with bar:
        yield advance


def track[T](items: Iterable[T], description: str, total: int) -> Iterator[T]:
    with progress(description, total) as advance:
        for item in items:
            yield item
            advance(1)
