from typing import Annotated

import typer


def command(
    version: Annotated[
        str | None,
        typer.Argument(help="A version, or a model's name for its newest. By default, the champion."),
    ] = None,
) -> None:
    """Make a version the one that is served."""
    from cxreport.registry.registry import Registry
    from cxreport.workspace import Workspace

    print(f"Deployed {Registry(Workspace.here().private('registry')).deploy(version)}.")
