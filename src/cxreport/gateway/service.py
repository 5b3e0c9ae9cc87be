"""Puts the service together, runs it until a signal comes, and takes it apart."""

import asyncio
import ipaddress
import shlex
import signal
import socket
from collections.abc import Callable, Coroutine, Sequence
from contextlib import ExitStack

import uvicorn
from starlette.types import ASGIApp

from cxreport.console import say
from cxreport.data.site_key import SiteKey
from cxreport.errors import CxreportError
from cxreport.gateway.api import Gateway
from cxreport.gateway.app import build_app
from cxreport.gateway.draft_store import DraftStore
from cxreport.gateway.drafting import Drafting
from cxreport.gateway.keys import Keys
from cxreport.gateway.metrics import Metrics
from cxreport.gateway.pacs.node import open_node
from cxreport.gateway.previews import Previews
from cxreport.gateway.settings import ServeSettings
from cxreport.gateway.supervisor import Supervisor
from cxreport.gateway.torchserve import find_java
from cxreport.gateway.uploads import Uploads, own_folder
from cxreport.monitoring import heartbeat
from cxreport.monitoring.log import PredictionLog
from cxreport.monitoring.recorder import Recorder
from cxreport.registry.registry import Registry
from cxreport.settings import Limits
from cxreport.workspace import Workspace

# Work that runs beside the HTTP server until it is cancelled. If one ends, so does the service.
Companion = Callable[[], Coroutine[None, None, None]]


def serve(workspace: Workspace, settings: ServeSettings, limits: Limits, log: PredictionLog) -> None:
    with ExitStack() as stack:
        gateway = assemble(stack, workspace, settings, limits, log)
        find_java()
        listener = stack.enter_context(listen(settings))
        server = _http_server(build_app(gateway, workspace.private("serving") / "audit"), settings)
        companions: list[Companion] = [gateway.drafting.supervisor.run, gateway.drafting.store.run]
        if settings.dicom.peers:
            node = open_node(workspace, gateway.drafting, gateway.metrics, settings.dicom, limits)
            companions.append(stack.enter_context(node).run)
        url = _url(settings)
        say(
            f"The review page is at {url}, and the docs at {url}/docs. Once it is ready, try:\n"
            f'  curl -H "Authorization: Bearer {gateway.keys.ensure_one()}" -F image=@FILE '
            f"{shlex.quote(url + '/predictions/cxreport')}"
        )
        asyncio.run(_run(server, listener, companions), loop_factory=server.config.get_loop_factory())
    say("Stopped.")


def assemble(
    stack: ExitStack, workspace: Workspace, settings: ServeSettings, limits: Limits, log: PredictionLog
) -> Gateway:
    """The parts last until the stack closes."""
    folder = workspace.private("serving")
    registry = Registry(workspace.private("registry"))
    supervisor = Supervisor(registry, settings, limits, folder / "torchserve.log")
    uploads = Uploads(stack.enter_context(own_folder(folder / "uploads")), settings, limits)
    recorder = stack.enter_context(Recorder(log, folder / "unlogged"))
    store = DraftStore(workspace.private("drafts"), settings.draft_retention_days)
    metrics = Metrics()
    drafting = Drafting(
        supervisor, recorder, store, metrics, SiteKey.open(workspace.private("site.key")), settings, limits
    )
    gateway = Gateway(drafting, uploads, Keys(folder.parent), metrics, Previews(limits), log, limits)
    for name, meaning, read in _gauges(gateway, workspace):
        metrics.watch(name, meaning, read)
    return gateway


def _gauges(gateway: Gateway, workspace: Workspace) -> list[tuple[str, str, Callable[[], float]]]:
    drafting, uploads = gateway.drafting, gateway.uploads
    supervisor, recorder, store = drafting.supervisor, drafting.recorder, drafting.store
    return [
        ("ready", "1 while a worker is up.", lambda: bool(supervisor.model and supervisor.model.ready)),
        ("model_version", "The version being served.", lambda: supervisor.version.number),
        ("deploy_failed", "1 while the deployed version cannot be loaded.", lambda: supervisor.deploy_failed),
        ("torchserve_restarts", "Times that TorchServe was started anew.", lambda: supervisor.restarts),
        ("studies_in_flight", "Studies with the workers or waiting for one.", lambda: drafting.studies.used),
        ("pixels_in_flight", "The pixels of those studies.", lambda: drafting.pixels.used),
        ("bytes_in_flight", "The bytes of the uploads in hand.", lambda: uploads.bytes.used),
        ("log_failing", "1 while the prediction log cannot be written.", lambda: recorder.failing),
        ("log_backlog", "Entries that wait for the prediction log.", lambda: recorder.backlog),
        ("log_dropped", "Entries lost because the backlog was full.", lambda: recorder.dropped),
        ("draft_store_failing", "1 while drafts cannot be kept for feedback.", lambda: store.failing),
        (
            "check_age_seconds",
            "Since the last drift check.",
            lambda: heartbeat.seconds_since_check(workspace),
        ),
    ]


def listen(settings: ServeSettings) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(settings.host, settings.port, type=socket.SOCK_STREAM)[0]
        if not (
            ipaddress.ip_address(address[0]).is_loopback or settings.certificate or settings.behind_tls_proxy
        ):
            raise CxreportError(
                f"On {settings.host}, images and keys would cross the network unencrypted. Set "
                "serve.certificate and serve.private_key, or serve.behind_tls_proxy if a proxy provides TLS."
            )
        return socket.create_server(address, family=family)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise CxreportError(
            f"Cannot listen on {settings.host}, port {settings.port}: {cause}. "
            "Choose another with --port or --host."
        ) from error


def _url(settings: ServeSettings) -> str:
    host = f"[{settings.host}]" if ":" in settings.host else settings.host
    if settings.certificate and settings.host in ("0.0.0.0", "::"):  # no certificate names those
        host = socket.gethostname()
    return f"{'https' if settings.certificate else 'http'}://{host}:{settings.port}"


def _http_server(app: ASGIApp, settings: ServeSettings) -> uvicorn.Server:
    if settings.private_key and not settings.certificate:
        raise CxreportError("serve.private_key is set without serve.certificate. Set both for TLS.")
    config = uvicorn.Config(
        app,
        ssl_certfile=settings.certificate or None,
        ssl_keyfile=settings.private_key or None,
        lifespan="off",
        ws="none",
        log_level="warning",
        access_log=False,  # it would hold whole URLs; the audit trail stands in for it
        server_header=False,
        proxy_headers=settings.behind_tls_proxy,
        timeout_keep_alive=75,  # longer than the usual proxy's, so that it is the one to close
        timeout_graceful_shutdown=8,  # within the 10 seconds that a container is given
    )
    try:
        config.load()
    except OSError as error:
        raise CxreportError(
            f"TLS cannot use the certificate {settings.certificate} with the key in "
            f"{settings.private_key or 'that file'}: {error}. They must be readable PEM files that match, "
            "with no passphrase."
        ) from error
    return uvicorn.Server(config)


async def _run(server: uvicorn.Server, listener: socket.socket, companions: Sequence[Companion]) -> None:
    # Uvicorn ends by raising its signal again, which would kill us before the children are stopped.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, server.handle_exit)
    http = asyncio.create_task(server.serve([listener]))
    tasks = [asyncio.create_task(companion()) for companion in companions]
    ended, _ = await asyncio.wait([http, *tasks], return_when=asyncio.FIRST_COMPLETED)
    server.should_exit = True
    await asyncio.wait([http])
    for task in tasks:
        task.cancel()
    await asyncio.wait(tasks)
    for task in ended:
        task.result()
