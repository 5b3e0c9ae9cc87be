"""Making a workspace, from the files at the top of the checkout."""

import shutil
import subprocess
import sys
from pathlib import Path

from cxreport.errors import CxreportError
from cxreport.workspace import Workspace, carried

WORKSPACE_FILES = [
    "dvc.yaml",
    "params.yaml",
    ".gitignore",
    ".dvc/config",
    ".dvc/.gitignore",
    "prefect.yaml",
    "flows/pipeline.py",
    "flows/monitoring.py",
]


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
    _start_repository(folder)


def _start_repository(folder: Path) -> None:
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
