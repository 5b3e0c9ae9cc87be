"""One TorchServe process, on private loopback ports, that cannot outlive this one."""

import asyncio
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import httpx
import psutil
import ts

from cxreport.errors import CxreportError
from cxreport.gateway.job import LIMITS_VARIABLE
from cxreport.gateway.keys import KEY_VARIABLE
from cxreport.gateway.settings import ServeSettings
from cxreport.gateway.tokens import Token
from cxreport.settings import Limits

POLL_SECONDS = 0.25
TOKEN_MINUTES: float = 60
_START_SECONDS = 120
_MOST_THREADS = 8  # a worker's small matrices gain nothing from more

# The JVM takes the shell's place. A second shell waits on a pipe from this process, which closes however
# we end, and then removes the scratch folder and kills the whole process group.
_TETHER = """exec 3<&0; /bin/sh -c 'read -r _; rm -rf "$0"; kill -s KILL 0' "$0" <&3 & exec "$@" """


@dataclass(frozen=True)
class TorchServe:
    process: subprocess.Popen[bytes]
    store: Path
    inference: httpx.AsyncClient
    management: httpx.AsyncClient

    @property
    def alive(self) -> bool:
        return self.process.poll() is None


def find_java() -> str:
    home = os.environ.get("JAVA_HOME")
    if java := (home and shutil.which("java", path=Path(home, "bin"))) or shutil.which("java"):
        return java
    raise CxreportError(
        "TorchServe needs Java 17 or later, and there is none on PATH or in JAVA_HOME. Install it with "
        "`sudo apt-get install default-jre-headless` (Debian, Ubuntu), "
        "`sudo dnf install java-17-openjdk-headless` (Red Hat) or `brew install openjdk@17` (macOS)."
    )


@asynccontextmanager
async def running(settings: ServeSettings, limits: Limits, log: Path) -> AsyncIterator[TorchServe]:
    async with AsyncExitStack() as stack:
        # Not in the workspace: the workers' Unix sockets go here, and their paths must be short.
        scratch = tempfile.TemporaryDirectory(prefix="cxreport-", ignore_cleanup_errors=True)
        folder = Path(stack.enter_context(scratch))
        inference_port, management_port = free_ports(2)
        _configure(folder, settings, inference_port, management_port)
        with log.open("ab") as output:
            process = subprocess.Popen(
                ["/bin/sh", "-c", _TETHER, str(folder), *_java_command(folder, log)],
                cwd=folder,
                env=_environment(settings, limits),
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                start_new_session=True,  # Ctrl-C is for the gateway, which first finishes its requests
            )
        stack.callback(_kill, process)
        token = partial(Token, folder / "key_file.json", _url(management_port), asyncio.Lock())
        server = TorchServe(
            process,
            folder / "store",
            inference=await stack.enter_async_context(
                _client(inference_port, token("inference"), timeout=None)
            ),
            management=await stack.enter_async_context(
                _client(management_port, token("management"), timeout=10)
            ),
        )
        await _wait_until_open(server)
        yield server


def free_ports(count: int) -> list[int]:
    with ExitStack() as held:
        listeners = [held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [listener.getsockname()[1] for listener in listeners]


def _configure(folder: Path, settings: ServeSettings, inference_port: int, management_port: int) -> None:
    properties = {
        "inference_address": _url(inference_port),
        "management_address": _url(management_port),
        "grpc_inference_port": 0,  # gRPC cannot be turned off. It stays on loopback, and needs the tokens too
        "grpc_management_port": 0,
        "enable_metrics_api": "false",
        "disable_system_metrics": "true",
        "model_store": "store",
        "enable_model_api": "true",
        "allowed_urls": "none",  # a pattern that no URL matches: models come from the store alone
        "token_expiration_min": TOKEN_MINUTES,
        "job_queue_size": settings.studies_in_flight * 2,  # abandoned jobs stay queued for a while
        "max_response_size": 64 * 2**20,
        "number_of_netty_threads": 4,
        "netty_client_threads": 2,
    }
    (folder / "store").mkdir()
    (folder / "config.properties").write_text(
        "".join(f"{key}={value}\n" for key, value in properties.items())
    )
    (folder / "hosts").write_text(f"127.0.0.1 localhost {socket.gethostname()}\n")


def _java_command(folder: Path, log: Path) -> list[str]:
    """What the `torchserve` script runs. That script detaches the JVM, which leaves nothing to supervise."""
    package = Path(ts.__file__).parent
    return [
        find_java(),
        # It only passes small messages on, so it is set for a quick start and little memory.
        *("-Xms32m", "-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData"),
        f"-Dmodel_server_home={package.parent}",
        f"-Djava.io.tmpdir={folder}",
        f"-Djdk.net.hosts.file={folder / 'hosts'}",  # or it asks DNS for this machine's name
        f"-Dlog4j.configurationFile={Path(__file__).with_name('log4j2.xml').as_uri()}",
        f"-Dcxreport.log={log}",
        *("-cp", str(package / "frontend" / "*"), "org.pytorch.serve.ModelServer"),
        *("--python", sys.executable, "-f", "config.properties", "-ncs"),
    ]


def _environment(settings: ServeSettings, limits: Limits) -> dict[str, str]:
    threads = min(max((os.process_cpu_count() or 1) // settings.workers, 1), _MOST_THREADS)
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("TS_")}
    inherited.pop(KEY_VARIABLE, None)
    return {"OMP_NUM_THREADS": str(threads), **inherited, LIMITS_VARIABLE: limits.model_dump_json()}


def _url(port: int) -> str:
    return f"http://127.0.0.1:{port}"


def _client(port: int, token: Token, timeout: float | None) -> httpx.AsyncClient:
    client = httpx.AsyncClient(
        base_url=_url(port),
        auth=token,
        timeout=timeout,
        limits=httpx.Limits(max_connections=None),
        trust_env=False,  # a site's HTTP proxy must never see a study
    )
    client.headers.clear()  # each is parsed by the JVM and again by the worker, and neither needs one
    return client


async def _wait_until_open(server: TorchServe) -> None:
    for _ in range(round(_START_SECONDS / POLL_SECONDS)):
        if not server.alive:
            break
        with suppress(httpx.TransportError):
            if (await server.management.get("/models")).is_success:
                return
        await asyncio.sleep(POLL_SECONDS)
    raise CxreportError("TorchServe did not start.")


def _kill(process: subprocess.Popen[bytes]) -> None:
    """TorchServe holds nothing worth saving. The children go first, so that the JVM can collect them."""
    with suppress(psutil.NoSuchProcess):
        children = psutil.Process(process.pid).children() if process.poll() is None else []
        for child in children:
            child.kill()
        psutil.wait_procs([child for child in children if child.name() != "sh"], timeout=0.5)
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
