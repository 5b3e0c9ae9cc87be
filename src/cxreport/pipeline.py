"""Making a workspace, and driving DVC in it."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from cxreport.console import say
from cxreport.errors import CxreportError
from cxreport.workspace import Workspace, carried

WORKSPACE_FILES = ["dvc.yaml", "params.yaml", ".gitignore", ".dvc/config", ".dvc/.gitignore"]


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


@contextmanager
def one_run_at_a_time(workspace: Workspace) -> Iterator[None]:
    lock = FileLock(workspace.private("run.lock"))
    try:
        lock.acquire(timeout=0)
    except TimeoutError:
        say("Another run is using this workspace. Waiting for it to end.")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def reproduce(workspace: Workspace, stage: str | None = None) -> None:
    """Brings the whole pipeline, or one stage alone, up to date."""
    only = ["--single-item", stage] if stage else []
    if dvc(workspace, "repro", *only):
        raise CxreportError(
            "The pipeline stopped, for the reason above. Finished stages are kept for the next run."
        )


def graph(workspace: Workspace) -> dict[str, set[str]]:
    """Each stage of dvc.yaml, with the stages that it waits for."""
    from dvc.repo import Repo

    with Repo(str(workspace.root)) as repo:
        edges = repo.index.graph  # they point upstream
        return {stage.addressing: {one.addressing for one in edges.successors(stage)} for stage in edges}


def dvc(workspace: Workspace, *arguments: str) -> int:
    """Runs this installation's DVC and stages, with all their output on standard error."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", os.defpath)])
    command = [sys.executable, "-m", "dvc", "--wait-for-lock", *arguments]
    return subprocess.run(command, cwd=workspace.root, env=os.environ | {"PATH": path}, stdout=2).returncode
