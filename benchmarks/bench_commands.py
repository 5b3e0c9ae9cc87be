"""Each command from start to exit, as a shell would run it."""

import os
import signal
import statistics
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from bench_inputs import write_reports
from bench_table import ALL_OF_IU, COLD_PREDICT, HELP, IN_BULK, MAKE_RUN, NOTHING_CHANGED, Row, peak_memory
from service import add_hollow_champion

_OUTPUT = "bench-output.txt"


def measure(table, workspace, inputs, scratch):
    def row(title, *arguments, **options):
        command(table, workspace.root, title, arguments, **options)

    files, many, few = inputs.folder, inputs.studies, inputs.few
    row("--help", "--help", target=HELP, times=5)
    row("predict: one small study", "predict", files / "small", target=COLD_PREDICT, times=3)
    row("predict: one large study", "predict", files / "large", target=COLD_PREDICT)
    row("predict --explain: one large study", "predict", files / "large", "--explain", scratch / "maps")
    row(f"predict: per small study, of {many}", "predict", files / "bulk/DICOM", target=IN_BULK, per=many)
    row(f"predict: per large study, of {few}", "predict", files / "bulk-large/DICOM", per=few)
    for size in ("small", "large"):
        row(f"preview: a {size} image", "preview", inputs.files(size)[0], "--out", scratch / f"{size}.png")
    row(f"ingest: {many} small studies", "ingest", files / "bulk", "--out", scratch / "small")
    row(f"ingest: {few} large studies", "ingest", files / "bulk-large", "--out", scratch / "large")
    for rows in (few, 30 * many):
        row(f"label: {rows:,} reports", "label", write_reports(scratch / "reports.csv", rows, "id", "report"))
    for rows in (few, 2 * many):
        drafts = write_reports(scratch / "drafts.csv", rows, "id", "reference", "generated")
        row(f"score --no-meteor: {rows} drafts", "score", drafts, "--no-meteor")
    row("devices", "devices", files / "large")
    row("init", "init", scratch / "new")
    row("stage scan", "stage", "scan")
    for name in ("models", "keys", "promote", "deploy"):
        row(name, name)
    # The first run hashes the copied files anew. One that retrains, as after a change of code, is cut off.
    row("run: nothing has changed", "run", target=NOTHING_CHANGED, warm_up=True, limit=60)
    row("gc", "gc")
    add_hollow_champion(workspace, synthetic=False)  # real data would retire one of phantoms
    _run(Row("", None), workspace.root, ["deploy"])
    row("rollback", "rollback")


def make_run(table, folder):
    _whole_pipeline(table, folder, "run: phantoms, as `make run` does", [], MAKE_RUN)


def all_of_iu(table, folder, data):
    _whole_pipeline(table, folder, "run: all of IU, three models", ["--data", data], ALL_OF_IU)


def _whole_pipeline(table, folder, title, arguments, target):
    _run(Row("", None), folder.parent, ["init", folder])
    command(table, folder, title, ["run", *arguments], target=target, limit=3 * 3600)


def command(table, folder, title, arguments, target=None, times=1, per=1, warm_up=False, **options):
    with table.row(f"cxreport {title}", target) as row:
        runs = [_run(row, folder, arguments, **options) for _ in range(warm_up + times)]
        row.seconds = statistics.median(runs[warm_up:]) / per


@contextmanager
def started(folder, arguments):
    """It ends with the block, and so do its children."""
    program = Path(sys.executable).with_name("cxreport")
    with (folder / _OUTPUT).open("w") as output:
        process = subprocess.Popen(
            [program, *map(str, arguments)], cwd=folder, stdout=output, stderr=output, start_new_session=True
        )
    try:
        yield process
    finally:
        _kill(process)
        process.wait()


def _run(row, folder, arguments, limit=120):
    began = time.perf_counter()
    with started(folder, arguments) as process, peak_memory(row, process.pid):
        alarm = threading.Timer(limit, _kill, [process])  # a wait with a timeout would poll, and end late
        alarm.start()
        try:
            status, ended = process.wait(), time.perf_counter()
        finally:
            alarm.cancel()
    assert status == 0, f"Status {status}: {(folder / _OUTPUT).read_text()[-500:]}"
    return ended - began


def _kill(process):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
