from typing import Annotated

import typer


def command(
    name: Annotated[str, typer.Argument(help="A stage of dvc.yaml.")],
    model: Annotated[
        str | None, typer.Argument(help="The model, for a stage that runs once for each.")
    ] = None,
) -> None:
    """Run one pipeline stage. This is the command that dvc.yaml calls."""
    import importlib

    from cxreport import params
    from cxreport.workspace import Workspace

    workspace = Workspace.here()
    stage = importlib.import_module(f"cxreport.stages.{name}")
    stage.run(workspace, params.load(workspace.params_file), *([model] if model else []))
