"""What the node tells its operator. None of it names a patient or a study."""

import time

from prometheus_client import Counter

from cxreport.console import say
from cxreport.gateway.metrics import Metrics
from cxreport.gateway.pacs.spool import Spool

_REPEAT_SECONDS = 60


class Health:
    def __init__(self, metrics: Metrics, spool: Spool) -> None:
        self._said: dict[str, float] = {}
        self._events = Counter(
            "cxreport_dicom_events",
            "Objects received, ignored and delivered, and each kind of trouble.",
            ["event"],
            registry=metrics.registry,
        )
        metrics.watch(
            "spool_studies", "Studies whose result is not yet delivered.", lambda: len(spool.studies)
        )
        metrics.watch("spool_bytes", "The size of those studies.", lambda: spool.size)
        metrics.watch(
            "spool_oldest_seconds",
            "How long the oldest has waited, in this run of the service.",
            lambda: max((time.monotonic() - study.opened for study in spool.studies.values()), default=0),
        )

    def count(self, event: str) -> None:
        self._events.labels(event).inc()

    def trouble(self, event: str, message: str) -> None:
        """Counted each time, and said once a minute."""
        self.count(event)
        if time.monotonic() >= self._said.get(event, 0):
            self._said[event] = time.monotonic() + _REPEAT_SECONDS
            say(f"DICOM ({event}): {message}")
