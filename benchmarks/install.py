"""Installs the checkout as a user would, into new environments outside it, and uses each installation.

Each is used in a network namespace that has only loopback, under strace, and any attempt to reach another
address is a fault. It needs Linux, uv, strace, unshare and ip. The git URL installs the last commit.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from ipaddress import ip_address
from pathlib import Path

import httpx

CHECKOUT = Path(__file__).resolve().parents[1]
FROM_GIT = f"cxreport[train,serve] @ git+{CHECKOUT.as_uri()}"
# A proxy could hide where a connection goes, and a variable such as CI could switch telemetry off for us.
INHERITED = ("HOME", "LANG", "HF_HOME", "OMP_NUM_THREADS", "PYTHONPYCACHEPREFIX")
TRAINING_STACK = ("lightning", "dvc", "great_expectations", "distributed", "prefect")
SERVING_STACK = ("ts", "pynetdicom", "highdicom")  # TorchServe's package is ts
# The tiny profile, with all that it leaves out and that could call home: the hub, Lightning and Java.
WITH_EVERYTHING = (
    "candidates=[grounded,img_rnn]",
    "encoder.name=vit_small_patch14_dinov2.lvd142m",
    "encoder.pretrained=true",
    "encoder.size=112",
    "evaluate.meteor=true",
)
DOWNLOAD = "from cxreport.models import backbones as b; b.backbone(b.EncoderSettings())"
_DESTINATION = re.compile(r'sin6?_port=htons\((\d+)\).*?(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]+)"')


def everything(scratch):
    workspace = train(scratch / "wheel", *WITH_EVERYTHING)
    serve(workspace, "--dicom-peer", "PACS@127.0.0.1:11113")
    monitor(workspace)


def training_and_serving(scratch):
    serve(train(scratch / "git", "candidates=[grounded]"))


def serving_alone(scratch):
    assert_absent(scratch, (*TRAINING_STACK, "sklearn", "evidently"))
    serve(other_host(scratch, "serving"))


def monitoring_alone(scratch):
    assert_absent(scratch, (*TRAINING_STACK, *SERVING_STACK))
    workspace = other_host(scratch, "monitoring")
    for file in (scratch / "wheel/.cxreport").glob("predictions.sqlite*"):
        shutil.copy(file, workspace / ".cxreport")
    monitor(workspace)


def scheduling_alone(scratch):
    assert_absent(scratch, SERVING_STACK)
    workspace, url = scratch / "wheel", "http://127.0.0.1:4200"
    shutil.rmtree(workspace / "reports")  # or the retraining would have nothing to do
    with running(workspace, f"{url}/", "schedule") as process:
        login = tuple((workspace / ".cxreport/prefect/login").read_text().strip().split(":"))
        for name in ("cxreport-ingest/nightly", "cxreport-retrain/weekly", "cxreport-monitor/hourly"):
            wait_for(process, f"{url}/api/deployments/name/{name}", login)
            command = ["prefect", "deployment", "run", name, "--watch", "--watch-timeout", "900"]
            run(workspace, "env", "PREFECT_HOME=.cxreport/prefect", *command)
    assert (workspace / "reports/index.html").exists() and (workspace / "reports/monitor.html").exists()


def predicting_alone(scratch):
    assert_absent(scratch, (*TRAINING_STACK, *SERVING_STACK, "sklearn", "evidently", "fastapi", "sqlalchemy"))
    for bundle in (scratch / "wheel/.cxreport/registry/versions").glob("*/bundle"):
        assert "Not assessed" in cxreport(scratch, "predict", "wheel/example", "--model", bundle)


def other_host(scratch, name):
    """What the install guide says to copy from a training workspace, and its example study."""
    copy = scratch / name
    for folder in (".cxreport/registry", "example"):
        shutil.copytree(scratch / "wheel" / folder, copy / folder)
    for file in ("dvc.yaml", "params.yaml"):
        shutil.copyfile(scratch / "wheel" / file, copy / file)
    return copy


def train(workspace, *settings):
    cxreport(workspace.parent, "init", workspace)
    cxreport(workspace, "run", "--profile", "tiny", *(f"--set={one}" for one in settings))
    assert "FINDINGS" in cxreport(workspace, "predict", "example")
    return workspace


def serve(workspace, *options):
    with running(workspace, "http://127.0.0.1:8080/ping", "serve", *options):
        key = (workspace / ".cxreport/api-key").read_text().strip()
        files = [("image", file.read_bytes()) for file in (workspace / "example").iterdir()]
        with httpx.Client(headers={"Authorization": f"Bearer {key}"}, timeout=120) as client:
            for _ in range(6):  # the tiny profile's monitor needs five
                reply = client.post("http://127.0.0.1:8080/predictions/cxreport", files=files)
                assert "FINDINGS" in reply.raise_for_status().json()["report"]
            for page in ("", "docs", "metrics"):
                client.get(f"http://127.0.0.1:8080/{page}").raise_for_status()


def monitor(workspace):
    cxreport(workspace, "monitor", "--alert")
    assert (workspace / "reports/monitor.html").exists()
    cxreport(workspace, "devices", "example")
    with running(workspace, "http://127.0.0.1:8000/api/projects", "dashboard"):
        pass


def cxreport(folder, *arguments):
    return run(folder, "cxreport", *arguments)


def run(folder, *command):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@contextmanager
def running(folder, address, *arguments):
    with subprocess.Popen(["cxreport", *arguments], cwd=folder) as process:
        try:
            wait_for(process, address)
            yield process
        finally:
            process.terminate()


def wait_for(process, address, login=None):
    deadline = time.monotonic() + 600
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            # It is plain HTTP, so this spares loading certificates.
            if httpx.get(address, auth=login, verify=False).is_success:
                return
        time.sleep(1)
    raise AssertionError(f"{address} never answered.")


def assert_absent(scratch, packages):
    assert not [name for name in packages if list(scratch.glob(f"venv/lib/*/site-packages/{name}"))]


def destinations(trace):
    """Those that stay on this machine, and the others. Looking a name up counts as leaving."""
    local, foreign = [], []
    for port, text in _DESTINATION.findall(trace):
        address = ip_address(text)
        address = getattr(address, "ipv4_mapped", None) or address
        (local if address.is_loopback and port != "53" else foreign).append(f"{address} port {port}")
    return local, foreign


def check(scratch, title, requirement, use):
    venv, trace = scratch / "venv", scratch / f"{use.__name__}.trace"
    own = {name: os.environ[name] for name in INHERITED if name in os.environ}
    own["PATH"] = os.pathsep.join([str(venv / "bin"), os.environ["PATH"], "/usr/sbin"])
    subprocess.run(["uv", "venv", "--quiet", "--clear", "--python", sys.executable, venv], check=True)
    subprocess.run(
        ["uv", "pip", "install", "--quiet", "--python", venv, requirement], cwd=scratch, check=True
    )
    if use is everything:
        online = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        subprocess.run([venv / "bin/python", "-c", DOWNLOAD], env=online, check=True)
    offline = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    traced = ["strace", "-f", "--seccomp-bpf", "-qq", "-o", trace, "-e", "connect,sendto,sendmsg,sendmmsg"]
    done = subprocess.run([*offline, *traced, sys.executable, __file__, use.__name__, scratch], env=own)
    local, foreign = destinations(trace.read_text(errors="replace"))
    packages = len(list(venv.glob("lib/*/site-packages/*.dist-info")))
    # A trace without the service's own connections would show that the tracer is blind.
    passed = not done.returncode and not foreign and (bool(local) or use is predicting_alone)
    print(
        f"{'ok   ' if passed else 'FAULT'} {title}: {packages} packages; "
        f"{len(local)} connections on loopback, {len(foreign)} beyond it",
        *sorted(set(foreign)),
        sep="\n      ",
        flush=True,
    )
    return passed


def main():
    with tempfile.TemporaryDirectory(prefix="cxreport-install-") as name:
        scratch = Path(name)
        # Every environment is made at one path, so this compiles each library only once.
        os.environ["PYTHONPYCACHEPREFIX"] = str(scratch / "bytecode")
        subprocess.run(["uv", "build", "--quiet", "--wheel", "--out-dir", scratch, CHECKOUT], check=True)
        [wheel] = scratch.glob("*.whl")
        passed = [
            check(scratch, title, requirement, use)
            for title, requirement, use in [
                ("wheel [all]: init, run, predict, serve, monitor", f"{wheel}[all]", everything),
                ("wheel [serve]: serve a copied workspace", f"{wheel}[serve]", serving_alone),
                ("wheel [monitor]: monitor, dashboard, devices", f"{wheel}[monitor]", monitoring_alone),
                ("wheel [flows]: schedule, and run each deployment", f"{wheel}[flows]", scheduling_alone),
                ("wheel alone: predict from a bundle", wheel, predicting_alone),
                ("git URL [train,serve]: init, run, predict, serve", FROM_GIT, training_and_serving),
            ]
        ]
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    if len(sys.argv) == 1:
        main()
    else:  # inside the namespace
        globals()[sys.argv[1]](Path(sys.argv[2]))
