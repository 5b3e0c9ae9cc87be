from typing import Annotated

import typer


def command(
    name: Annotated[str, typer.Argument(help="A stage of dvc.yaml.")],
    model: Annotated[
        str | None, typer.Argument(help="The model, for a stage that runs once for each.")
    ] = None,
) -> None:
    """Run one pipeline stage. This is the command that dvc.yaml calls."""
    from importlib import import_module
    from importlib.util import find_spec
    from inspect import signature

    from cxreport import params
    from cxreport.errors import CxreportError
    from cxreport.workspace import Workspace

    workspace = Workspace.here()
    module = f"cxreport.stages.{name}"
    run = name.isidentifier() and find_spec(module) and getattr(import_module(module), "run", None)
    if not run:
        raise CxreportError(f"There is no stage '{name}'. dvc.yaml lists them.")
    settings = params.load(workspace.params_file)
    models = list(type(settings.models).model_fields) if "model" in signature(run).parameters else []
    if (model or "") not in (models or [""]):
        raise CxreportError(
            f"The stage {name} takes {'one of ' + ', '.join(models) if models else 'no model'}."
        )
    run(workspace, settings, *([model] if model else []))
