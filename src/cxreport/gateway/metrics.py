"""What Prometheus sees. Every label comes from a fixed list, never from a caller."""

from collections.abc import Callable

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

_SECONDS = (0.01, 0.025, 0.05, 0.1, 0.15, 0.25, 0.4, 0.6, 1, 1.5, 2.5, 5, 10, 30, 120)


class Metrics:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        self.request_seconds = Histogram(
            "cxreport_request_seconds",
            "HTTP requests, from their headers to the end of the answer.",
            ["route", "status"],
            buckets=_SECONDS,
            registry=self.registry,
        )
        self.draft_seconds = Histogram(
            "cxreport_draft_seconds",
            "Drafts, from a received study to its text, with the wait for a worker.",
            ["version"],
            buckets=_SECONDS,
            registry=self.registry,
        )
        self.batch_size = Histogram(
            "cxreport_batch_size",
            "Studies, by the size of the batch that they were drafted in.",
            buckets=(1, 2, 4, 8, 16),
            registry=self.registry,
        )
        self.studies = Counter(
            "cxreport_studies",
            "Studies, by the way they came and by 'drafted' or the reason for refusal.",
            ["channel", "outcome"],
            registry=self.registry,
        )

    def watch(self, name: str, meaning: str, read: Callable[[], float]) -> None:
        Gauge(f"cxreport_{name}", meaning, registry=self.registry).set_function(read)
