"""`client` reaches a gateway in this process, with no TorchServe. `service` is a real `cxreport serve`."""

from contextlib import ExitStack

import pytest
from fastapi.testclient import TestClient
from service import add_hollow_champion, crown, running, serving, serving_copy

from cxreport.gateway.app import build_app
from cxreport.gateway.service import assemble
from cxreport.gateway.settings import ServeSettings
from cxreport.monitoring.log import PredictionLog
from cxreport.monitoring.settings import MonitorSettings
from cxreport.registry.registry import Registry
from cxreport.settings import Limits
from cxreport.workspace import Workspace


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("workspace"))
    add_hollow_champion(workspace)
    return workspace


@pytest.fixture(scope="module")
def gateway(workspace):
    log = PredictionLog.of(workspace, MonitorSettings())
    with ExitStack() as stack:
        yield assemble(stack, workspace, ServeSettings(megapixels_in_flight=1), Limits(), log)


@pytest.fixture(scope="module")
def client(workspace, gateway):
    app = build_app(gateway, workspace.root / "audit")
    return TestClient(app, headers={"Authorization": f"Bearer {gateway.keys.add('ward')}"})


@pytest.fixture(scope="session")
def started(trained_workspace, tmp_path_factory):
    with serving(serving_copy(trained_workspace, tmp_path_factory.mktemp("served"))) as service:
        service.wait_until_ready()
        registry = Registry(service.workspace.private("registry"))
        crown(service.workspace, next(one for one in registry.versions() if one != registry.champion()))
        yield service
        children = service.children()
        service.process.terminate()
        assert service.process.wait(60) == 0
        assert not running(children)


@pytest.fixture
def service(started):
    started.wait_until_ready()
    return started
