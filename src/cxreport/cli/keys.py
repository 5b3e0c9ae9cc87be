from typing import Annotated, Literal

import typer

from cxreport.errors import CxreportError


def command(
    action: Annotated[Literal["list", "add", "revoke"], typer.Argument()] = "list",
    name: Annotated[str, typer.Argument(help="Whose key it is. The audit trail shows this name.")] = "",
) -> None:
    """List, add or revoke the service's API keys. A change holds at once."""
    from cxreport.console import say
    from cxreport.gateway.keys import Keys
    from cxreport.workspace import Workspace

    keys = Keys(Workspace.here().private(""))
    if action == "list":
        for known, stored in keys.stored().items():
            print(f"{known}\tadded {stored.created:%Y-%m-%d}")
    elif not name:
        raise CxreportError(f"Name the key, as in `cxreport keys {action} ward-3`.")
    elif action == "add":
        print(keys.add(name))
        say("Copy this key now: only its hash is kept. It works until it is revoked.")
    else:
        keys.revoke(name)
        say(f"The key '{name}' no longer works.")
