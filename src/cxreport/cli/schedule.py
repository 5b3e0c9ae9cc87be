from typing import Annotated

import typer


def command(
    server: Annotated[
        str | None,
        typer.Option(
            metavar="URL",
            envvar="PREFECT_API_URL",
            help="The site's Prefect API. Without it, one is started.",
        ),
    ] = None,
    port: Annotated[
        int, typer.Option(min=1, max=65535, help="The port of the server that is started.")
    ] = 4200,
    pool: Annotated[str, typer.Option(help="The work pool whose runs this machine takes.")] = "cxreport",
) -> None:
    """Run the deployments of prefect.yaml: ingestion, retraining and monitoring."""
    from cxreport.scheduling.service import schedule
    from cxreport.workspace import Workspace

    schedule(Workspace.here(), server, port, pool)
