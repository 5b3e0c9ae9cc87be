from typing import Annotated, Any

import typer


def _option(text: str, setting: str, **more: Any) -> Any:
    return typer.Option(help=f"{text} Default: serve.{setting}.", **more)


def command(
    port: Annotated[int | None, _option("The HTTP port.", "port")] = None,
    host: Annotated[str | None, _option("The address to listen on.", "host")] = None,
    dicom_peer: Annotated[
        list[str] | None,
        _option(
            "A PACS that sends studies and gets the results. Repeatable.",
            "dicom.peers",
            metavar="AE@HOST:PORT",
        ),
    ] = None,
    dicom_port: Annotated[int | None, _option("The port of the DICOM node, CXREPORT.", "dicom.port")] = None,
    dicom_host: Annotated[str | None, _option("The address that it listens on.", "dicom.host")] = None,
    quiet_seconds: Annotated[
        float | None, _option("How long a study waits for another image.", "dicom.quiet_seconds")
    ] = None,
) -> None:
    """Serve the deployed version, or the champion if none is deployed."""
    from cxreport import params as tree
    from cxreport.errors import CxreportError
    from cxreport.gateway.service import serve
    from cxreport.monitoring.log import PredictionLog
    from cxreport.workspace import Workspace

    workspace = Workspace.here()
    dicom = _given(peers=dicom_peer or None, port=dicom_port, host=dicom_host, quiet_seconds=quiet_seconds)
    given = _given(port=port, host=host, dicom=dicom)
    params = tree.overlay(tree.load(workspace.params_file), {"serve": given}, "the options")
    if dicom and not params.serve.dicom.peers:
        raise CxreportError("The DICOM node talks only to listed peers. Add --dicom-peer AE@HOST:PORT.")
    serve(workspace, params.serve, params.limits, PredictionLog.of(workspace, params.monitor))


def _given(**options: object) -> dict[str, object]:
    return {name: value for name, value in options.items() if value is not None}
