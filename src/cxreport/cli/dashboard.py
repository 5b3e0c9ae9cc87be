from typing import Annotated

import typer


def command(
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port.")] = 8000,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    behind_proxy: Annotated[
        bool,
        typer.Option(
            "--behind-proxy",
            help="Allow a --host beyond loopback, which only a proxy with a login can reach.",
        ),
    ] = False,
    demo: Annotated[
        bool, typer.Option("--demo", help="Show made-up traffic with a shift in it. It needs no workspace.")
    ] = False,
) -> None:
    """Show drift over time, in Evidently's web interface."""
    import signal
    from contextlib import ExitStack, suppress
    from pathlib import Path
    from tempfile import TemporaryDirectory

    from cxreport import params as tree
    from cxreport.console import say
    from cxreport.monitoring.check import Monitor
    from cxreport.monitoring.dashboard import Dashboard, listen
    from cxreport.monitoring.simulation import replay
    from cxreport.monitoring.watch import publish
    from cxreport.workspace import Workspace

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it ends as tidily as with Ctrl-C
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        listener = stack.enter_context(listen(host, port, behind_proxy))
        if demo:
            workspace = Workspace(Path(stack.enter_context(TemporaryDirectory(prefix="cxreport-demo-"))))
            for day in replay(workspace):
                for line in day.lines:
                    say(line)
        else:
            workspace = Workspace.here()
            settings = tree.load(workspace.params_file).monitor
            check = Monitor.of(workspace, settings).check(settings.window)
            publish(workspace, check, settings)
            say(f"{check.verdict.status}: {check.verdict.message}")
        Dashboard(workspace.private("dashboard")).serve(listener, live=not demo)
