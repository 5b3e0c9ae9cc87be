"""Budgets for the work in flight. When one is spent, callers are told to come back, not left to queue."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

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
