from typing import Annotated

import typer


def command(
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port.")] = 8000,
    host: Annotated[str, typer.Option(help="The address to listen on. There is no login.")] = "127.0.0.1",
    demo: Annotated[
        bool, typer.Option("--demo", help="Show made-up traffic with a shift in it. It needs no workspace.")
    ] = False,
) -> None:
    """Show drift over time, in Evidently's web interface."""
    from pathlib import Path
    from tempfile import TemporaryDirectory

    from cxreport import params as tree
    from cxreport.console import say
    from cxreport.monitoring.check import Monitor
    from cxreport.monitoring.dashboard import Dashboard, listen
    from cxreport.monitoring.simulation import replay
    from cxreport.monitoring.watch import publish
    from cxreport.workspace import Workspace

    with listen(host, port) as listener, TemporaryDirectory(prefix="cxreport-demo-") as scratch:
        if demo:
            workspace = Workspace(Path(scratch))
            for line in [line for day in replay(workspace) for line in day.news]:
                say(line)
        else:
            workspace = Workspace.here()
            settings = tree.load(workspace.params_file).monitor
            check = Monitor.of(workspace, settings).check(settings.window)
            publish(workspace, check, settings)
            say(f"{check.verdict.status}: {check.verdict.message}")
        Dashboard(workspace.private("dashboard")).serve(listener)
