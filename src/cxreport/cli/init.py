from pathlib import Path
from typing import Annotated

import typer


def command(folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")]) -> None:
    """Make a workspace, with git and DVC set up."""
    import shlex

    from cxreport.console import say
    from cxreport.new_workspace import make_workspace

    make_workspace(folder)
    say(f"Made a workspace. Next: cd {shlex.quote(str(folder))} && cxreport run")
