import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from signal import SIGKILL

import httpx
import pytest
from service import PREDICT, wait_for

from cxreport.data.phantoms.study import phantom_study
from cxreport.gateway.torchserve import free_ports
from cxreport.registry.registry import Registry
from cxreport.workspace import Workspace


@pytest.fixture
def stock(trained_workspace):
    """The `torchserve` command on the champion's archive, with only its ports changed."""
    archive = Registry(Workspace(trained_workspace).private("registry")).serving().mar
    inference, management, metrics = (f"http://127.0.0.1:{port}" for port in free_ports(3))
    with tempfile.TemporaryDirectory() as folder, httpx.Client(base_url=inference, trust_env=False) as client:
        Path(folder, "config.properties").write_text(
            f"inference_address={inference}\nmanagement_address={management}\nmetrics_address={metrics}\n"
            "grpc_inference_port=0\ngrpc_management_port=0\ndisable_system_metrics=true\n"
        )
        options = "--start --foreground --ncs --disable-token-auth --ts-config config.properties --models"
        process = subprocess.Popen(
            [
                Path(sys.executable).with_name("torchserve"),
                "--model-store",
                archive.parent,
                *options.split(),
                archive.name,
            ],
            cwd=folder,
            env=os.environ | {"TMPDIR": folder, "TEMP": folder},
            start_new_session=True,
        )

        def answers():
            with suppress(httpx.TransportError):
                return client.get("/ping")

        try:
            wait_for(answers)
            client.timeout = 120
            yield client
        finally:
            os.killpg(process.pid, SIGKILL)
            process.wait()


@pytest.mark.integration
def test_the_archive_serves_from_a_stock_torchserve(stock):
    frontal, lateral = next(files for index in range(9) if len(files := phantom_study(7, index).files) == 2)
    assert stock.post(PREDICT, content=frontal).json()["status"] == "drafted"
    both = stock.post(PREDICT, files={"frontal": frontal, "lateral": lateral}, data={"indication": "Cough"})
    assert [image["view"] for image in both.json()["images"]] == ["frontal", "lateral"]

    repeated = stock.post(PREDICT, files=[("image", lateral), ("image", frontal)])
    assert (repeated.status_code, repeated.json()["reason"]["code"]) == (400, "malformed_request")
    text = stock.post(PREDICT, content="Hello", headers={"Content-Type": "text/plain"})
    assert (text.status_code, text.json()["reason"]["code"]) == (422, "unsupported_format")
