"""One `map` over local processes or a Dask cluster."""

import multiprocessing
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack
from typing import Self

from cxreport.data.settings import WorkerSettings
from cxreport.errors import CxreportError


class Workers:
    """A context manager. Nothing starts until there is work. With `processes` set to 1, nothing does."""

    def __init__(self, settings: WorkerSettings) -> None:
        self._scheduler = settings.scheduler
        self._inline = settings.processes == 1 and not settings.scheduler
        self._count = settings.processes or os.process_cpu_count() or 1
        self._executor: Executor | None = None
        self._deaths: tuple[type[Exception], ...] = (BrokenProcessPool,)
        self._open = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()

    def map[T, R](
        self, function: Callable[[T], R], items: Iterable[T], crashed: Callable[[T], R] | None = None
    ) -> Iterator[R]:
        """Results in order. Only a few items are drawn ahead, so memory does not grow with their number.

        `function` and the items are pickled. An item that kills its worker is given to `crashed` instead.
        """
        if self._inline:
            yield from map(function, items)
            return
        running: deque[tuple[T, Future[R]]] = deque()
        for item in items:
            running.append((item, self._submit(function, item)))
            if len(running) > 2 * self._count:
                yield self._result(function, *running.popleft(), crashed)
        while running:
            yield self._result(function, *running.popleft(), crashed)

    def _result[T, R](
        self, function: Callable[[T], R], item: T, future: Future[R], crashed: Callable[[T], R] | None
    ) -> R:
        try:
            return future.result()
        except self._deaths:
            pass  # A death fails the items beside it too. Only one that dies again, alone, is to blame.
        try:
            with Workers(WorkerSettings(processes=1, scheduler=self._scheduler)) as alone:
                alone._check_start(function)
                return alone._submit(function, item).result()
        except self._deaths as error:
            if crashed is None:
                raise CxreportError(
                    "A worker died twice on the same task, perhaps for want of memory. "
                    "Lower data.workers.processes, and run again."
                ) from error
        return crashed(item)

    def _check_start[T, R](self, function: Callable[[T], R]) -> None:
        """A worker that dies on merely loading `function` would die on every item, through no fault of it."""
        try:
            self._submit(callable, function).result()
        except self._deaths as error:
            raise CxreportError(
                "The workers die before they are given any data. See what they printed. To work without "
                "them, set data.workers.processes to 1 and empty data.workers.scheduler."
            ) from error

    def _submit[T, R](self, function: Callable[[T], R], item: T) -> Future[R]:
        self._executor = self._executor or self._start()
        try:
            return self._executor.submit(function, item)
        except BrokenProcessPool:
            self._stop()
            return self._submit(function, item)

    def _start(self) -> Executor:
        if not self._scheduler:
            # Spawned, since a fork would inherit the locks of torch's and Arrow's threads.
            pool = ProcessPoolExecutor(self._count, multiprocessing.get_context("spawn"), _end_with_parent)
            self._open.callback(pool.shutdown, cancel_futures=True)
            return pool

        from distributed import Client, KilledWorker

        try:
            client = self._open.enter_context(Client(self._scheduler, set_as_default=False))
            client.wait_for_workers(1, timeout=300)
        except (OSError, ValueError) as error:
            raise CxreportError(
                f"No Dask worker answers at {self._scheduler}. Start the scheduler and its workers, "
                "or empty data.workers.scheduler to work on this machine."
            ) from error
        self._count = sum(client.nthreads().values())
        self._deaths = (KilledWorker,)
        return client.get_executor(pure=False)

    def _stop(self) -> None:
        self._open.close()
        self._executor = None


def _end_with_parent() -> None:
    """A pool's workers would otherwise wait for ever after their parent is killed."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
