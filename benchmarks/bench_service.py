"""A real `cxreport serve`, over HTTP and from a PACS, and then the commands that read its log."""

import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import cycle, islice

import bench_commands
import httpx
import pydicom
from bench_inputs import dicom_study
from bench_table import (
    IN_BULK,
    LARGE_STUDY,
    SERVING_MEMORY,
    SMALL_STUDY,
    median_seconds,
    peak_memory,
    seconds,
)
from pacs import Pacs, evidence, send
from service import serving, serving_copy, wait_for

from cxreport.gateway.torchserve import free_ports

_CLIENTS = 16
_QUIET_SECONDS = 0.5


def measure(table, workspace, inputs, folder):
    serving_copy(workspace.root, folder)
    pacs, [port] = Pacs().start(), free_ports(1)
    node = ["--dicom-peer", pacs.peer, "--dicom-port", port, "--quiet-seconds", _QUIET_SECONDS]
    try:
        with serving(folder, *node) as service:
            _measure_service(table, service, inputs, pacs, port)
    finally:
        pacs.stop()
    bench_commands.command(table, folder, "monitor", ["monitor"])
    with table.row("cxreport dashboard, until it answers") as row:
        _dashboard(row, folder)


def _measure_service(table, service, inputs, pacs, port):
    earlier = len(table.rows)

    @contextmanager
    def served(title, target=None):
        with table.row(title, target) as row, peak_memory(row, service.process.pid):
            yield row

    def draft(files):
        service.draft(*files).raise_for_status()

    with served("cxreport serve, until it is ready") as row:
        row.seconds = seconds(service.wait_until_ready)
    with served("HTTP: one small study", SMALL_STUDY) as row:
        row.seconds = median_seconds(draft, islice(cycle(inputs.small), 2 * inputs.few))
    with served("HTTP: one large study", LARGE_STUDY) as row:
        row.seconds = median_seconds(
            draft, [[file.read_bytes() for file in inputs.files("large")]] * inputs.few
        )
    with (
        served(f"HTTP: per small study, {_CLIENTS} clients", IN_BULK) as row,
        ThreadPoolExecutor(_CLIENTS) as pool,
    ):
        studies = islice(cycle(inputs.small), inputs.studies)
        row.seconds = seconds(lambda: list(pool.map(draft, studies))) / inputs.studies
    for size, name in {"small": "bulk/DICOM/0000", "large": "large"}.items():
        pictures = [pydicom.dcmread(file).pixel_array for file in inputs.files(name)]
        with served(f"PACS round trip: one {size} study") as row:
            row.seconds = statistics.median(_round_trip(pacs, port, dicom_study(pictures)) for _ in range(3))
    with table.row("Serving, over all those rows", SERVING_MEMORY) as row:
        row.megabytes = max(one.megabytes for one in table.rows[earlier:])


def _round_trip(pacs, port, images):
    """From the first image sent until the report is stored, less the wait for more images."""
    started = time.perf_counter()
    assert send(port, *images) == [0, 0]
    while not (reports := pacs.of(images[0])):
        assert time.perf_counter() < started + 60, "No report came back."
        time.sleep(0.005)
    elapsed = time.perf_counter() - started - _QUIET_SECONDS
    assert len(evidence(reports[0])) == len(images), "The report did not wait for both images."
    return elapsed


def _dashboard(row, folder):
    [port] = free_ports(1)
    with (
        bench_commands.started(folder, ["dashboard", "--port", port]) as process,
        peak_memory(row, process.pid),
        httpx.Client(trust_env=False, timeout=60) as client,
    ):

        def answers():
            assert process.poll() is None, "It ended."
            with suppress(httpx.TransportError):
                return client.get(f"http://127.0.0.1:{port}/").raise_for_status()

        row.seconds = seconds(wait_for, answers, 60)
