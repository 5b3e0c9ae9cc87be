"""The one stage that always runs: it notes what the export holds, and which code each stage would run."""

from pathlib import Path

from cxreport.fingerprint import code_fingerprint
from cxreport.params import Params
from cxreport.stages import listing
from cxreport.workspace import Workspace


def run(workspace: Workspace, params: Params) -> None:
    # DVC leaves its files readable by all, and a workspace need not be a private folder: the checkout is not.
    for patient_level in (workspace.root / "work", workspace.reports, workspace.home / ".dvc" / "cache"):
        patient_level.mkdir(parents=True, exist_ok=True)
        patient_level.chmod(0o700)
    listing.run(workspace, params)
    folder = workspace.output("code")
    folder.mkdir(parents=True, exist_ok=True)
    for module in Path(__file__).parent.glob("[!_]*.py"):
        (folder / module.stem).write_text(code_fingerprint(f"{__package__}.{module.stem}") + "\n")
