"""The one stage that always runs: it notes what the export holds, and which code each stage would run."""

from pathlib import Path

from cxreport.fingerprint import code_fingerprint
from cxreport.params import Params
from cxreport.stages import listing
from cxreport.workspace import Workspace


def run(workspace: Workspace, params: Params) -> None:
    listing.run(workspace, params)
    folder = workspace.output("code")
    folder.mkdir(parents=True, exist_ok=True)
    for module in Path(__file__).parent.glob("[!_]*.py"):
        (folder / module.stem).write_text(code_fingerprint(f"{__package__}.{module.stem}") + "\n")
