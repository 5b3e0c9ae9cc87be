from typing import Annotated

import typer


def command(
    port: Annotated[int | None, typer.Option(help="The HTTP port. [default: serve.port]")] = None,
    host: Annotated[str | None, typer.Option(help="The address to listen on. [default: serve.host]")] = None,
) -> None:
    """Serve the deployed version, or the champion if none is deployed."""
    from cxreport import params as tree
    from cxreport.gateway.service import serve
    from cxreport.monitoring.log import PredictionLog
    from cxreport.workspace import Workspace

    workspace = Workspace.here()
    given = {name: value for name, value in {"port": port, "host": host}.items() if value is not None}
    params = tree.overlay(tree.load(workspace.params_file), {"serve": given}, "the options")
    serve(workspace, params.serve, params.limits, PredictionLog.of(workspace, params.monitor))
