"""Making a workspace, and driving DVC in it."""

import os
import shutil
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
from cxreport.workspace import Workspace, carried

WORKSPACE_FILES = ["dvc.yaml", "params.yaml", ".gitignore", ".dvc/config", ".dvc/.gitignore"]
WORKSPACE_FILES += ["prefect.yaml", "flows/pipeline.py", "flows/monitoring.py"]
RUN_LOCK = "run.lock"


def make_workspace(folder: Path) -> None:
    if taken := [name for name in WORKSPACE_FILES if (folder / name).exists()]:
        raise CxreportError(f"{folder} already holds {taken[0]}. Choose a new folder.")
    if not shutil.which("git"):
        raise CxreportError("A workspace needs git. Install it, for instance with `apt-get install git`.")
    for name in WORKSPACE_FILES:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(carried(name), folder / name)
    folder.chmod(0o700)  # DVC leaves its outputs readable by all, and some are patient-level
    link = Workspace(folder).private("bin") / "cxreport"  # dvc.yaml looks here when PATH has no cxreport
    link.parent.mkdir()
    link.symlink_to(Path(sys.executable).with_name("cxreport"))

    def git(*arguments: str, check: bool = True) -> int:
        status = subprocess.run(["git", *arguments], cwd=folder, stdout=subprocess.DEVNULL).returncode
        if status and check:
            raise CxreportError(
                f"`git {arguments[0]}` failed in {folder}, for the reason above. "
                "Mend that, and make the workspace again in a new folder."
            )
        return status

    git("init", "--quiet")
    for key, value in {"user.name": "cxreport", "user.email": "cxreport@localhost"}.items():
        if git("config", key, check=False):  # DVC experiments are commits, and need an author
            git("config", key, value)
    git("add", *WORKSPACE_FILES)
    git("commit", "--quiet", "--message", "Start a cxreport workspace", *WORKSPACE_FILES)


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
