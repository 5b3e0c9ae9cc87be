"""Budgets for the work in flight. When one is spent, callers are told to come back, not left to queue."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager

from cxreport.gateway.refusals import Unavailable


class Budget:
    """For use on the event loop alone."""

    def __init__(self, size: float, unit: str) -> None:
        self.used = 0
        self._size = size
        self._unit = unit

    @contextmanager
    def claim(self, amount: int) -> Iterator[Callable[[int], None]]:
        """Gives a function that raises the claim to a new total, for an upload of unknown length."""
        held = 0

        def raise_to(total: int) -> None:
            nonlocal held
            if total <= held:
                return
            others = self.used - held
            # A lone claim always passes, or a study within the limits could be turned away for ever.
            if others and others + total > self._size:
                raise Unavailable(
                    "busy", f"The service has too many {self._unit} in hand. Send it again soon."
                )
            self.used, held = others + total, total

        try:
            raise_to(amount)
            yield raise_to
        finally:
            self.used -= held


class Turns:
    """Studies go to the workers together, but one that may have killed a worker must have no batchmates."""

    def __init__(self) -> None:
        self._door = asyncio.Lock()
        self._inside = 0
        self._empty = asyncio.Event()

    @asynccontextmanager
    async def take(self, alone: bool) -> AsyncIterator[None]:
        async with self._door:
            if alone:
                if self._inside:
                    await self._empty.wait()
                yield
                return
        self._inside += 1
        self._empty.clear()
        try:
            yield
        finally:
            self._inside -= 1
            if not self._inside:
                self._empty.set()
