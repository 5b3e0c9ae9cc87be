from pathlib import Path
from typing import Annotated

import typer


def command(folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")]) -> None:
    """Make a workspace, with git and DVC set up."""
    from cxreport import pipeline
    from cxreport.console import say

    pipeline.make_workspace(folder)
    say(f"Made a workspace. Next: cd {folder} && cxreport run")
