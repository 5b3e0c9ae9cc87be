from typing import Annotated

import typer

from cxreport.errors import CxreportError


def command(
    last: Annotated[
        int | None,
        typer.Option(min=1, help="How many of the latest drafts to check. [default: monitor.window]"),
    ] = None,
    version: Annotated[
        int | None, typer.Option(min=1, help="The version to check. [default: the last to answer]")
    ] = None,
    alert: Annotated[
        bool, typer.Option("--alert", help="Also open, clear and send alerts, as the scheduled check does.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the verdict as JSON.")] = False,
) -> None:
    """Check the latest served studies for drift from the model's reference."""
    from cxreport import params as tree
    from cxreport.monitoring import heartbeat
    from cxreport.monitoring.check import Monitor
    from cxreport.monitoring.settings import MOST_ROWS
    from cxreport.monitoring.watch import publish, watch
    from cxreport.workspace import Workspace

    workspace = Workspace.here()
    settings = tree.load(workspace.params_file).monitor
    if alert:
        if last or version:
            raise CxreportError("Alerts follow the latest traffic. Leave out --last and --version.")
        result = watch(workspace, settings)
        verdict = result.verdict
        if not as_json:
            print(result)
    else:
        check = Monitor.of(workspace, settings).check(last or settings.window, last or MOST_ROWS, version)
        verdict = check.verdict
        if not as_json:  # before the page, since Evidently takes seconds to import
            print(verdict, heartbeat.in_words(workspace), sep="\n", flush=True)
        publish(workspace, check, settings, dashboard=not (last or version))
    if as_json:
        print(verdict.model_dump_json())
    elif verdict.page:
        print(f"The distributions are in {verdict.page}")
