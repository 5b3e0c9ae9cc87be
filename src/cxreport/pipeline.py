"""Driving DVC in a workspace."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock

from cxreport.console import say
from cxreport.errors import CxreportError
from cxreport.workspace import Workspace

RUN_LOCK = "run.lock"


def lock(workspace: Workspace, name: str) -> BaseFileLock:
    """It ends with its process, however that ends. The thread that holds it can take it again."""
    return FileLock(workspace.private(name), is_singleton=True)


@contextmanager
def one_run_at_a_time(workspace: Workspace) -> Iterator[None]:
    run_lock = lock(workspace, RUN_LOCK)
    try:
        run_lock.acquire(timeout=0)
    except TimeoutError:
        say("Another run is using this workspace. Waiting for it to end.")
        run_lock.acquire()
    try:
        yield
    finally:
        run_lock.release()


def reproduce(workspace: Workspace) -> None:
    if dvc(workspace, "repro"):
        raise CxreportError(
            "The pipeline stopped, for the reason above. Finished stages are kept for the next run."
        )


def graph(workspace: Workspace) -> dict[str, set[str]]:
    """Each stage of dvc.yaml, with the stages that it waits for."""
    with _repository(workspace) as repo:
        edges = repo.index.graph  # they point upstream
        return {stage.addressing: {one.addressing for one in edges.successors(stage)} for stage in edges}


def models(workspace: Workspace) -> list[str]:
    return [name.removeprefix("train@") for name in graph(workspace) if name.startswith("train@")]


def outdated(workspace: Workspace) -> set[str]:
    """The stages whose inputs or outputs differ from those of their last run."""
    with _repository(workspace) as repo:
        return {name for name, changes in repo.status().items() if changes != ["always changed"]}


def due(workspace: Workspace, *targets: str) -> list[str]:
    """The stages to run, in order, to bring the targets up to date. The default is the graph's ends.

    A stage that always runs counts only as a target, so that one run works from one scan.
    """
    upstream = graph(workspace)
    wanted = set(targets) or set(upstream).difference(*upstream.values())
    if unknown := wanted - set(upstream):
        raise CxreportError(
            f"dvc.yaml has no stage {min(unknown)}. Check it, and `candidates` in params.yaml."
        )
    order = list(TopologicalSorter({name: sorted(upstream[name]) for name in upstream}).static_order())
    changed = outdated(workspace) | wanted
    for name in order:
        if upstream[name] & changed:
            changed.add(name)
    for name in reversed(order):
        if name in wanted:
            wanted |= upstream[name]
    return [name for name in order if name in wanted & changed]


@contextmanager
def _repository(workspace: Workspace) -> Iterator[Any]:
    from dvc.exceptions import DvcException
    from dvc.repo import Repo

    try:
        with Repo(str(workspace.root), _wait_for_lock=True) as repo:
            yield repo
    except DvcException as error:
        raise CxreportError(f"DVC cannot tell the state of the pipeline: {error}") from error


def dvc(workspace: Workspace, *arguments: str) -> int:
    """Runs this installation's DVC and stages, with all their output on standard error."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", os.defpath)])
    command = [sys.executable, "-m", "dvc", "--wait-for-lock", *arguments]
    return subprocess.run(command, cwd=workspace.root, env=os.environ | {"PATH": path}, stdout=2).returncode
