"""Soaks a service of its own, on loopback: mixed load across a deploy and a rollback, kills, huge uploads.

    python benchmarks/soak.py WORKSPACE [REQUESTS]

WORKSPACE needs a champion and one more version. It is copied, not changed. The exit status is 1 on any fault.
"""

import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from statistics import median

import psutil

from cxreport.console import say
from cxreport.data.phantoms.study import phantom_study
from cxreport.inference.predictor import Predictor
from cxreport.inference.study import Study
from cxreport.monitoring.log import PredictionLog
from cxreport.monitoring.settings import MonitorSettings
from cxreport.registry.registry import Registry

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from service import JVM, WORKER, crown, enlarged, running, serving, serving_copy, wait_for

CLIENTS = 16
MOST_REQUESTS = 20_000
MOST_SECONDS = 900  # for each part
faults = []


def report(line, passed=True):
    print(f"{'ok   ' if passed else 'FAULT'} {line}", flush=True)
    if not passed:
        faults.append(line)


def mixed_studies():
    phantoms = [phantom_study(11, index) for index in range(30)]
    frontal = phantoms[0].files[0]
    return [
        *(Study(one.files, one.indication) for one in phantoms[:24]),
        *(Study(one.files[::-1]) for one in phantoms[24:]),
        Study([enlarged(frontal, side=3900)]),
        Study([frontal[:5000]]),
        Study([frontal, b"Not an image"]),
        Study([frontal, phantoms[7].files[0]]),  # two patients
    ]


def essence(answer):
    """What differs from study to study, and is the same each time for one."""
    if answer["status"] == "refused":
        return answer["reason"]["message"]
    return answer["report"], str(answer["images"]), *(one["confidence"] for one in answer["sentences"])


def megabytes(service):
    total = 0
    for process in [psutil.Process(service.process.pid), *service.children()]:
        with suppress(psutil.Error):
            total += process.memory_info().rss
    return total / 1e6


@contextmanager
def in_background(step, threads):
    """Repeats `step` in each thread until the block ends, or the time is up."""
    stop, deadline = threading.Event(), time.monotonic() + MOST_SECONDS

    def repeat():
        while not stop.is_set() and time.monotonic() < deadline:
            step()

    with ThreadPoolExecutor(threads) as pool:
        futures = [pool.submit(repeat) for _ in range(threads)]
        try:
            yield
        finally:
            stop.set()
    for future in futures:
        future.result()


@contextmanager
def memory(service):
    samples = []
    with in_background(lambda: (samples.append(megabytes(service)), time.sleep(0.2)), 1):
        yield samples


@contextmanager
def load(service, studies):
    """Gives a growing list of (study's index, reply)."""
    replies, numbers = [], count()

    def send():
        number = next(numbers)
        assert number < MOST_REQUESTS
        study = studies[index := number % len(studies)]
        reply = service.draft(*study.images, indication=study.indication)
        reply.request = None  # or every body sent stays in memory
        replies.append((index, reply))
        if reply.status_code == 503:
            time.sleep(0.5)

    with in_background(send, CLIENTS):
        yield replies


def swaps(service, studies, requests):
    registry = Registry(service.workspace.private("registry"))
    first = registry.serving()
    second = next(version for version in registry.versions() if version != first)
    expected = {
        version.number: [essence(one.model_dump()) for one in Predictor.load(version.bundle).predict(studies)]
        for version in (first, second)
    }
    crown(service.workspace, second)
    steady = []
    with memory(service) as samples, load(service, studies) as replies:

        def settle(more):
            mark, goal = len(samples), len(replies) + more
            wait_for(lambda: len(replies) >= goal, MOST_SECONDS)
            steady.append(round(median(samples[(mark + len(samples)) // 2 :])))

        settle(requests // 4)
        for change, version in ((registry.deploy, second), (registry.rollback, first)):
            change()
            service.wait_until_ready(version.number)
            settle(requests // 4)
        settle(requests // 4)

    answers = [(index, reply.json()) for index, reply in replies]
    statuses = Counter(reply.status_code for _, reply in replies)
    served = [int(answer.get("model", {}).get("version", first.number)) for _, answer in answers]
    wrong = sum(essence(one) != expected[by][index] for (index, one), by in zip(answers, served, strict=True))
    distinct = [len(set(known)) for known in expected.values()]
    report(f"{len(replies)} requests from {CLIENTS} clients: {dict(statuses)}", set(statuses) <= {200, 422})
    report(f"answers by version: {dict(Counter(served))}", len(set(served)) == 2)
    report(
        f"{wrong} answers differ from the Predictor's own ({distinct} distinct of {len(studies)})", not wrong
    )
    report(
        f"MB before the deploy, after it, after the rollback, at the end: {steady}",
        steady[-1] < 1.1 * steady[0],
    )
    report(f"peak {max(samples):.0f} MB", max(samples) < 3000)
    log = PredictionLog.of(service.workspace, MonitorSettings())
    time.sleep(2)
    unlogged = {answer["id"] for _, answer in answers} - set(log.latest(MOST_REQUESTS)["id"])
    report(f"{len(unlogged)} answers are missing from the prediction log", not unlogged)


def kill(service, studies, victim):
    with load(service, studies) as replies:
        wait_for(lambda: len(replies) > 50)
        for process in service.children(victim):
            process.kill()
        killed = time.monotonic()
        wait_for(lambda: any(reply.status_code == 503 for _, reply in replies))
        service.wait_until_ready()
        outage, seen = time.monotonic() - killed, len(replies)
        wait_for(lambda: len(replies) > seen + 50)
    statuses = Counter(reply.status_code for _, reply in replies)
    slowest = max(reply.elapsed.total_seconds() for _, reply in replies if reply.status_code == 503)
    report(
        f"killed {victim}: back after {outage:.1f} s, slowest 503 {slowest:.2f} s, {dict(statuses)}",
        set(statuses) <= {200, 422, 503} and slowest < outage / 2,
    )


def largest_requests(service, folder):
    """Each is 255 MB, and one of its two images is at the limit of 100 megapixels."""
    files = [folder / "large.dcm", folder / "rest.dcm"]
    for file, side in zip(files, (10_000, 5_250), strict=True):
        file.write_bytes(enlarged(phantom_study(11, 0).files[0], side))
    statuses, deadline = [], time.monotonic() + MOST_SECONDS

    def send_until_taken(_):
        while time.monotonic() < deadline:
            with files[0].open("rb") as large, files[1].open("rb") as rest:
                statuses.append(status := service.draft(large, rest).status_code)
            if status != 503:
                return
            time.sleep(10)

    with memory(service) as samples, ThreadPoolExecutor(CLIENTS) as pool:
        list(pool.map(send_until_taken, range(CLIENTS)))
    report(
        f"{CLIENTS} clients at the size limit: peak {max(samples):.0f} MB, {dict(Counter(statuses))}",
        statuses.count(200) == CLIENTS and max(samples) < 3000,
    )


def main(workspace, requests="2000"):
    studies = mixed_studies()
    with tempfile.TemporaryDirectory() as name:
        folder = serving_copy(Path(workspace), Path(name))
        with serving(folder) as service:
            service.wait_until_ready()
            say("The service is up.")
            swaps(service, studies, int(requests))
            for victim in (WORKER, JVM):
                kill(service, studies, victim)
            largest_requests(service, folder)
            children = service.children()
        report(f"stopped, leaving {len(running(children))} processes", not running(children))
    sys.exit(1 if faults else 0)


if __name__ == "__main__":
    main(*sys.argv[1:])
