from typing import Annotated

import typer


def command(
    model: Annotated[
        str | None,
        typer.Argument(help="A version, or a model's name for its newest. By default, the best of those."),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Promote it whatever the gate says.")] = False,
    reason: Annotated[str, typer.Option(help="Why it is forced. The history keeps this.")] = "",
) -> None:
    """Offer a version to the gate, to become the champion."""
    from cxreport import params
    from cxreport.registry import promotion
    from cxreport.registry.registry import Registry
    from cxreport.workspace import Workspace

    workspace = Workspace.here()
    settings = params.load(workspace.params_file)
    registry = Registry(workspace.private("registry"))
    version = promotion.strongest(registry, [model] if model else settings.candidates, settings.promote)
    if force:
        promotion.force(registry, version, reason)
    else:
        promotion.promote(registry, version, settings.promote)
    print(f"The champion is {version}. A running service changes on `cxreport deploy`.")
