"""A real `cxreport serve` on loopback, and registries for it to serve from."""

import io
import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx
import numpy as np
import psutil
import pydicom

from cxreport import params
from cxreport.gateway.torchserve import free_ports
from cxreport.inference.bundle import Bundle, Lineage
from cxreport.registry.history import Event
from cxreport.registry.registry import Registry
from cxreport.workspace import Workspace

PREDICT = "/predictions/cxreport"
KEY = "a-key-for-tests"


@dataclass
class Service:
    workspace: Workspace
    process: subprocess.Popen
    client: httpx.Client
    output: Path

    def draft(self, *images, indication=None, path=PREDICT, **options):
        form = {"indication": indication} if indication else None
        return self.client.post(path, files=[("image", image) for image in images], data=form, **options)

    def health(self):
        assert self.process.poll() is None, self.output.read_text()
        with suppress(httpx.TransportError):
            return self.client.get("/ping").json()
        return {}

    def wait_until_ready(self, version=None):
        def ready():
            health = self.health()
            return health.get("status") == "Healthy" and version in (None, int(health["model"]["version"]))

        wait_for(ready)

    def children(self, word=""):
        """Its live descendants with that word in their command: JVM and WORKER name the two kinds."""
        found = []
        for child in psutil.Process(self.process.pid).children(recursive=True):
            with suppress(psutil.Error):
                if word in " ".join(child.cmdline()):
                    found.append(child)
        return found


JVM, WORKER = "org.pytorch.serve.ModelServer", "model_service_worker"


@contextmanager
def serving(folder, *options, verify=None):
    """Starts the service, without waiting for it. `verify` is an SSL context where it uses TLS."""
    [port] = free_ports(1)
    output = folder / f"serve-{port}.txt"
    command = [sys.executable, "-m", "cxreport", "serve", "--port", str(port), *map(str, options)]
    with output.open("w") as file:
        process = subprocess.Popen(
            command, cwd=folder, stdout=file, stderr=file, env=os.environ | {"CXREPORT_API_KEY": KEY}
        )
    client = httpx.Client(
        base_url=f"{'https' if verify else 'http'}://127.0.0.1:{port}",
        headers={"Authorization": f"Bearer {KEY}"},
        verify=verify or True,
        timeout=120,
        trust_env=False,
    )
    try:
        with client:
            yield Service(Workspace(folder), process, client, output)
    finally:
        process.terminate()
        process.wait(60)


def serving_copy(trained, folder):
    """A workspace with another's settings and models, and nothing else."""
    folder.mkdir(exist_ok=True)
    for name in ("dvc.yaml", "params.yaml"):
        shutil.copyfile(trained / name, folder / name)
    shutil.copytree(Workspace(trained).private("registry"), Workspace(folder).private("registry"))
    return folder


def change_settings(folder, **serve):
    file = folder / "params.yaml"
    params.save(params.overlay(params.load(file), {"serve": serve}), file)


def crown(workspace, version):
    Registry(workspace.private("registry")).history.append(Event(action="promoted", version=version.number))


def add_hollow_champion(workspace, synthetic=True):
    """A version that the registry accepts and no worker can load: its bundle has no weights."""
    folder = workspace.root / "hollow"
    folder.mkdir(exist_ok=True)
    (folder / "reference.json").write_text("{}")
    bundle = Bundle.seal(
        folder, "hollow", synthetic, Lineage(data_hash="", code_version="", code_hash="", params={})
    )
    version = Registry(workspace.private("registry")).add(bundle, evidence=folder)
    crown(workspace, version)
    return version


def enlarged(file, side):
    """The same DICOM picture as an uncompressed 16-bit square."""
    image = pydicom.dcmread(io.BytesIO(file))
    rows, columns = (np.arange(side) * length // side for length in (image.Rows, image.Columns))
    pixels = image.pixel_array.astype("<u2")[rows][:, columns]
    image.set_pixel_data(np.ascontiguousarray(pixels), image.PhotometricInterpretation, image.BitsStored)
    image.save_as(out := io.BytesIO())
    return out.getvalue()


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "It never came to pass."
        time.sleep(0.1)
    return result


def running(processes):
    found = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return found
