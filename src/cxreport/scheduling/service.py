"""Runs a Prefect worker, and a server unless the site has one, until a signal comes."""

import json
import os
import secrets
import signal
import socket
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx

from cxreport import atomic, pipeline
from cxreport.console import say
from cxreport.errors import CxreportError
from cxreport.scheduling.child import PREFECT, Child
from cxreport.workspace import Workspace

_START_SECONDS = 180
_RUNS_AT_ONCE = 4  # a training, an ingestion and a retraining that wait for it, and the monitor
_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def schedule(workspace: Workspace, server: str | None, port: int, pool: str) -> None:
    if not (workspace.root / "prefect.yaml").exists():
        raise CxreportError("This workspace has no prefect.yaml. Copy it, and flows/, from a new one.")
    for number in _SIGNALS:
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup holds
            signal.signal(number, _stop)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        # Prefect reads its settings as it is imported, and the children inherit them.
        os.environ.update(PWD=str(workspace.root), PREFECT_API_URL=server or f"http://127.0.0.1:{port}/api")
        os.environ["PYTHONUNBUFFERED"] = "1"
        children = [] if server else [_local_server(stack, workspace, port)]
        from cxreport.scheduling import deployments

        pools = {name: each.pool for name, each in deployments.read(workspace).items()}
        if pool not in pools.values():
            raise CxreportError(
                f"No deployment in prefect.yaml uses the pool '{pool}'. Name one with --pool."
            )
        deployments.deploy(workspace, own_server=not server)
        options = ["--pool", pool, "--limit", str(_RUNS_AT_ONCE), "--install-policy", "never"]
        if "PREFECT_WORKER_WEBSERVER_PORT" in os.environ:
            options.append("--with-healthcheck")
        worker = Child("worker", [*PREFECT, "worker", "start", *options], grace_seconds=5)
        stack.callback(worker.stop)
        say(f"Ready: running {', '.join(name for name in pools if pools[name] == pool)}. Ctrl-C stops it.")
        for name in pools:
            if pools[name] != pool:
                say(
                    f"'{name}' runs only while `cxreport schedule --pool {pools[name]}` uses this server too."
                )
        _keep_alive([*children, worker])
    say("Stopped.")


def _stop(*_: object) -> None:
    for number in _SIGNALS:
        signal.signal(number, signal.SIG_IGN)  # a second one must not cut the stopping short
    raise KeyboardInterrupt


def _keep_alive(children: list[Child]) -> None:
    while True:
        time.sleep(1)
        for child in children:
            if not child.alive():
                say(f"Prefect's {child.name} has ended. Starting a new one.")
                child.stop()
                child.start()


def _local_server(stack: ExitStack, workspace: Workspace, port: int) -> Child:
    try:
        stack.enter_context(pipeline.lock(workspace, "schedule.lock").acquire(timeout=0))
    except TimeoutError:
        raise CxreportError(
            "`cxreport schedule` already runs in this workspace. Stop that one first."
        ) from None
    try:
        socket.create_server(("127.0.0.1", port)).close()  # or we would take what answers there for our own
    except OSError as error:
        raise CxreportError(
            f"Port {port} is taken. Choose another with --port, or give --server to use the site's Prefect."
        ) from error

    home, url = workspace.private("prefect"), f"http://127.0.0.1:{port}"
    os.environ.update(_server_settings(home, url))
    command = [*PREFECT, "server", "start", "--host", "127.0.0.1", "--port", str(port)]
    server = Child("server", command, grace_seconds=3)
    stack.callback(server.stop)
    _wait_until_healthy(server, url)
    say(
        f"Prefect's pages are at {url}, and their login is in {home / 'login'}. To start a run now:\n"
        "  PREFECT_HOME=.cxreport/prefect prefect deployment run cxreport-retrain/weekly"
    )
    return server


def _server_settings(home: Path, url: str) -> dict[str, str]:
    """Whoever can use the server can make the worker run any command, so even loopback needs a login."""
    if not (home / "login").exists():
        atomic.write_text(home / "login", f"cxreport:{secrets.token_urlsafe(24)}\n")
    login = (home / "login").read_text().strip()
    client = {"PREFECT_API_URL": f"{url}/api", "PREFECT_API_AUTH_STRING": login}
    profile = "".join(f"{name} = {json.dumps(value)}\n" for name, value in client.items())
    atomic.write_text(home / "profiles.toml", f'active = "local"\n\n[profiles.local]\n{profile}')
    no_proxy = ",".join(filter(None, [os.environ.get("no_proxy") or os.environ.get("NO_PROXY"), "127.0.0.1"]))
    return client | {
        "PREFECT_HOME": str(home),
        "PREFECT_PROFILE": "local",
        "PREFECT_SERVER_API_AUTH_STRING": login,
        "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": url,
        "PREFECT_SERVER_UI_API_URL": "/api",  # so the pages also work through a forwarded port
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(home / "ui"),  # or it writes into the installation
        "no_proxy": no_proxy,
    }


def _wait_until_healthy(server: Child, url: str) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while server.alive() and time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            if httpx.get(f"{url}/api/health", trust_env=False).is_success:
                return
        time.sleep(0.5)
    raise CxreportError("Prefect's server did not start, for the reason above.")
