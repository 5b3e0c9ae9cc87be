"""The gateway while TorchServe is not up. test_service.py has it with the real one."""

import asyncio
import json
import re

import pytest
from service import PREDICT, add_hollow_champion

from cxreport.data.phantoms.study import phantom_study
from cxreport.errors import CxreportError
from cxreport.gateway.job import Job
from cxreport.gateway.refusals import Unavailable
from cxreport.gateway.service import _http_server, listen
from cxreport.gateway.settings import ServeSettings
from cxreport.gateway.supervisor import Supervisor
from cxreport.gateway.torchserve import find_java
from cxreport.registry.registry import Registry
from cxreport.settings import Limits
from cxreport.workspace import Workspace


def last_audit_line(workspace):
    return json.loads(max((workspace.root / "audit").iterdir()).read_text().splitlines()[-1])


@pytest.mark.parametrize("authorization", ["", "Bearer", "Bearer wrong", "Basic d2FyZA=="])
@pytest.mark.parametrize(
    ("method", "path"),
    [
        ("POST", PREDICT),
        ("POST", f"{PREDICT}/1"),
        ("GET", "/metrics"),
        ("GET", "/limits"),
        ("POST", "/previews"),
        ("POST", f"/feedback/{'0' * 32}"),
    ],
)
def test_no_key_or_a_wrong_key_gives_401(client, method, path, authorization):
    reply = client.request(method, path, headers={"Authorization": authorization})
    assert (reply.status_code, reply.headers["www-authenticate"]) == (401, "Bearer")
    assert reply.json()["reason"]["code"] == "unauthorized"


@pytest.mark.parametrize(
    ("method", "path", "status", "code"),
    [
        ("POST", f"{PREDICT}/7", 404, "version_not_served"),
        ("POST", f"{PREDICT}?indication=cough", 400, "malformed_request"),
        ("POST", f"{PREDICT}?variants=99", 400, "malformed_request"),
        ("POST", f"{PREDICT}/", 404, "not_found"),
        ("POST", "/predictions/other", 404, "not_found"),
        ("GET", "/models", 404, "not_found"),
        ("GET", "/page/api.py", 404, "not_found"),
        ("GET", PREDICT, 405, "method_not_allowed"),
    ],
)
def test_every_error_has_the_form_of_a_refusal(client, method, path, status, code):
    reply = client.request(method, path)
    answer = reply.json()
    assert (reply.status_code, answer["status"], answer["reason"]["code"]) == (status, "refused", code)


def test_with_no_worker_both_ping_and_a_study_get_503_with_retry_after(client):
    pings = [client.request(method, "/ping", headers={"Authorization": ""}) for method in ("GET", "HEAD")]
    for reply in (*pings, client.post(PREDICT, content=b"x")):
        assert (reply.status_code, reply.headers["retry-after"]) == (503, "2")


def test_a_study_is_turned_away_by_the_pixels_that_its_header_declares(gateway, tmp_path):
    (tmp_path / "image").write_bytes(phantom_study(0, 0).files[0])
    with gateway.drafting.pixels.claim(999_000), pytest.raises(Unavailable, match="too many pixels"):
        asyncio.run(gateway.drafting.draft(Job(images=[tmp_path / "image"]), "http"))


def test_the_audit_line_names_the_key_and_the_outcome_and_nothing_that_the_caller_wrote(client, workspace):
    reply = client.post(f"{PREDICT}/DOE-JANE")
    line = last_audit_line(workspace)
    assert (line["key"], line["status"], line["id"]) == ("ward", 404, reply.json()["id"])
    assert line["route"] == "/predictions/cxreport/{version}"
    assert "DOE" not in json.dumps(line) + client.get("/metrics").text


def test_a_bug_gives_a_500_refusal_and_its_message_goes_nowhere(client, gateway, monkeypatch, capsys):
    name = "-".join(["DOE", "JANE"])
    monkeypatch.setattr(gateway.drafting, "model", lambda version: {}[name])
    reply = client.post(PREDICT, content=b"x")
    assert (reply.status_code, reply.json()["reason"]["code"]) == (500, "internal_error")
    assert name not in reply.text + capsys.readouterr().err


def test_a_damaged_key_file_fails_ping_and_is_named_to_the_operator(client, workspace, capsys):
    file = workspace.private("api-keys.json")
    whole = file.read_bytes()
    file.write_bytes(whole[:20])
    problems, status = client.get("/ping").json()["problems"], client.get("/limits").status_code
    file.write_bytes(whole)
    assert "keys_unreadable" in problems and status == 500
    assert "api-keys.json is damaged" in capsys.readouterr().err


def test_the_age_of_the_drift_check_is_infinite_before_the_first(client):
    assert "cxreport_check_age_seconds +Inf" in client.get("/metrics").text


def test_the_docs_load_everything_from_the_gateway(client):
    addresses = re.findall(r'(?:src|href)="(.*?)"', client.get("/docs").text)
    assert len(addresses) >= 2
    assert all(address.startswith("/") and client.get(address).is_success for address in addresses)
    assert PREDICT in client.get("/openapi.json").json()["paths"]


def test_a_restart_comes_back_on_the_deployed_version_and_not_a_newer_champion(tmp_path):
    workspace = Workspace(tmp_path)
    registry = Registry(workspace.private("registry"))
    deployed = add_hollow_champion(workspace)
    registry.deploy()
    (tmp_path / "hollow" / "card.md").write_text("Another model.")
    assert add_hollow_champion(workspace) != deployed
    assert Supervisor(registry, ServeSettings(), Limits(), tmp_path / "log").version == deployed


def test_an_address_beyond_loopback_is_refused_without_tls():
    with pytest.raises(CxreportError, match="unencrypted"):
        listen(ServeSettings(host="0.0.0.0"))


def test_a_certificate_that_cannot_be_used_is_named():
    settings = ServeSettings(certificate="missing.pem", private_key="key.pem")
    with pytest.raises(CxreportError, match=r"certificate missing\.pem with the key in key\.pem"):
        _http_server(None, settings)


def test_missing_java_names_the_command_that_installs_it(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    with pytest.raises(CxreportError, match="apt-get install default-jre-headless"):
        find_java()
