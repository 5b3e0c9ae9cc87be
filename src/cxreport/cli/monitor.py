from typing import Annotated

import typer


def command(
    last: Annotated[
        int | None,
        typer.Option(min=1, help="How many of the latest drafts to check. [default: monitor.window]"),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the verdict as JSON.")] = False,
) -> None:
    """Check the latest served drafts for drift from the model's reference."""
    from cxreport import params as tree
    from cxreport.monitoring.check import check
    from cxreport.workspace import Workspace

    workspace = Workspace.here()
    verdict = check(workspace, tree.load(workspace.params_file).monitor, last)
    print(verdict.model_dump_json() if as_json else verdict)
