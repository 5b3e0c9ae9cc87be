"""From the tiny profile's ingest to HTTP answers from a real TorchServe, and on to `monitor`."""

import io
import json
import os
import re
import shutil
import signal
import ssl
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import httpx
import psutil
import pydicom
import pytest
from programs import cxreport, run
from service import (
    JVM,
    KEY,
    PREDICT,
    WORKER,
    add_hollow_champion,
    change_settings,
    enlarged,
    running,
    serving,
    serving_copy,
    wait_for,
)

from cxreport.data.phantoms.study import phantom_study
from cxreport.data.site_key import SiteKey
from cxreport.monitoring.log import PredictionLog
from cxreport.monitoring.settings import MonitorSettings
from cxreport.registry.registry import Registry

pytestmark = pytest.mark.integration

STUDY = next(study for index in range(9) if len((study := phantom_study(7, index)).files) == 2)
FRONTAL, LATERAL = STUDY.files


def views(reply):
    return [image["view"] for image in reply.raise_for_status().json()["images"]]


def metric(service, name):
    return float(re.search(rf"^cxreport_{name} (.*)", service.client.get("/metrics").text, re.MULTILINE)[1])


@contextmanager
def held(service, *studies):
    """Suspends the worker and sends the studies: it is given the first, and the others queue behind it."""
    service.children(WORKER)[0].suspend()
    with ThreadPoolExecutor() as pool:
        replies = []
        for images in studies:
            replies.append(pool.submit(service.draft, *images))
            wait_for(lambda: metric(service, "studies_in_flight") == len(replies))
        yield replies


def test_studies_are_drafted_logged_without_identity_and_monitored(service):
    drafts = [service.draft(*phantom_study(8, index).files).json() for index in range(5)]
    drafts.append(service.draft(FRONTAL, indication="Canary cough").json())
    assert all(draft["status"] == "drafted" and draft["report"] for draft in drafts)

    log = PredictionLog.of(service.workspace, MonitorSettings())
    wait_for(lambda: len(log.latest(1, id=drafts[-1]["id"])))
    entry = log.latest(1).iloc[0]
    assert entry["sentence_count"] == len(drafts[-1]["sentences"])
    assert (entry["has_lateral"], "signals" in drafts[-1]) == (0, False)
    site_key = SiteKey.open(service.workspace.private("site.key"))
    assert entry["accession"] == site_key.pseudonym("accession", STUDY.accession)

    header = pydicom.dcmread(io.BytesIO(FRONTAL))
    secrets = ["Canary", header.PatientID, str(header.PatientName), drafts[-1]["sentences"][0]["text"], KEY]
    files = [*service.workspace.private("serving").rglob("*"), *service.workspace.root.rglob("*.sqlite*")]
    written = b"".join(file.read_bytes() for file in [*files, service.output] if file.is_file())
    assert [secret for secret in secrets if secret.encode() in written] == []

    verdict = json.loads(cxreport("monitor", "--last", 6, "--json", cwd=service.workspace.root).stdout)
    assert (verdict["status"], verdict["studies"], verdict["drifted"]) == ("ok", 6, [])
    assert Path(verdict["page"]).is_file()


def test_a_draft_store_that_cannot_be_written_costs_no_draft_and_is_visible(service):
    folder = service.workspace.private("drafts")
    shutil.rmtree(folder, ignore_errors=True)
    folder.touch()
    reply, health = service.draft(FRONTAL), service.health()
    folder.unlink()
    assert (reply.status_code, health["status"], health["problems"]) == (
        200,
        "Healthy",
        ["draft_store_failing"],
    )
    assert service.draft(FRONTAL).is_success and service.health()["problems"] == []


def test_a_preview_decoder_that_dies_costs_one_picture_and_no_draft(service):
    assert service.client.post("/previews", content=FRONTAL).is_success
    [decoder] = service.children("to_process")
    decoder.suspend()
    with ThreadPoolExecutor() as pool:
        stuck = pool.submit(service.client.post, "/previews", content=FRONTAL)
        wait_for(lambda: metric(service, "bytes_in_flight"))
        assert service.draft(FRONTAL).is_success
        decoder.kill()
    assert stuck.result().json()["reason"]["code"] == "no_preview"
    assert service.client.post("/previews", content=FRONTAL).is_success


def test_a_text_file_gives_a_4xx_that_names_the_cause(service):
    reply = service.client.post(PREDICT, content="Dear colleague, please see this patient.")
    assert reply.status_code == 422
    assert "not a DICOM, PNG or JPEG" in reply.json()["reason"]["message"]


def test_one_image_may_be_the_whole_body_of_a_post_or_a_put(service):
    for method in ("POST", "PUT"):
        assert views(service.client.request(method, PREDICT, content=FRONTAL)) == ["frontal"]


def test_two_30_mb_files_under_one_field_name_give_one_two_view_draft(service):
    files = [enlarged(file, side=3900) for file in (FRONTAL, LATERAL)]
    assert min(map(len, files)) > 30e6
    assert views(service.draft(*files)) == ["frontal", "lateral"]


def test_text_variants_and_heat_maps_come_on_request(service):
    plain = service.draft(FRONTAL).json()
    text = service.draft(FRONTAL, headers={"Accept": "text/plain"}).text
    assert plain["report"] in text and "Unverified" in text
    full = service.draft(FRONTAL, params={"variants": 2, "heat_maps": True}).json()
    assert "variants" not in plain and full["variants"]
    assert "heat_maps" not in plain["sentences"][0] and full["sentences"][0]["heat_maps"]


def test_in_one_batch_of_good_corrupt_and_good_each_caller_gets_its_own_answer(service):
    def went_as_one_batch():
        before = metric(service, "batch_size_sum")
        with held(service, (FRONTAL,), (LATERAL, FRONTAL), (FRONTAL[:5000],), (FRONTAL, LATERAL)) as replies:
            service.children(WORKER)[0].resume()
        _, first, corrupt, third = (reply.result() for reply in replies)
        assert (views(first), views(third)) == (["lateral", "frontal"], ["frontal", "lateral"])
        assert (corrupt.status_code, corrupt.json()["reason"]["code"]) == (422, "truncated")
        return metric(service, "batch_size_sum") - before >= 1 + 3 * 3

    wait_for(went_as_one_batch)


def test_torchserve_stays_on_loopback(service):
    [jvm] = service.children(JVM)
    ports = [one.laddr for one in jvm.net_connections() if one.status == psutil.CONN_LISTEN]
    assert {port.ip.removeprefix("::ffff:") for port in ports} == {"127.0.0.1"}


def test_schemathesis_finds_no_5xx_and_no_answer_outside_the_schema(service, tmp_path):
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    run(
        *("schemathesis", "run", service.client.base_url.join("/openapi.json"), "--checks", checks),
        *("--header", f"Authorization: Bearer {KEY}", "--max-examples", 25, "--generation-deterministic"),
        cwd=tmp_path,
        env=os.environ | {"NO_PROXY": "127.0.0.1"},
    )


def test_only_a_deploy_swaps_the_version_and_no_request_fails_meanwhile(service):
    registry = Registry(service.workspace.private("registry"))
    old, new = registry.find(service.health()["model"]["version"]), registry.champion()
    said = service.output.read_text()
    assert old != new and "Nothing is deployed" in said and "Loading" not in said
    registry.deploy()

    def served():
        return int(service.draft(FRONTAL).raise_for_status().json()["model"]["version"])

    wait_for(lambda: served() == new.number)
    assert service.draft(FRONTAL, path=f"{PREDICT}/{new.number}").status_code == 200
    assert service.draft(FRONTAL, path=f"{PREDICT}/{old.number}").status_code == 404
    wait_for(lambda: len(service.children(WORKER)) == 1)

    registry.deploy(str(add_hollow_champion(service.workspace).number))
    wait_for(lambda: service.health()["problems"] == ["deploy_failed"])
    assert served() == new.number
    registry.rollback()
    wait_for(lambda: service.health()["problems"] == [])


@pytest.mark.parametrize("victim", [WORKER, JVM])
def test_a_killed_process_comes_back_and_callers_get_503_meanwhile(service, victim):
    [worker], [process] = service.children(WORKER), service.children(victim)
    with held(service, (FRONTAL,), (FRONTAL,)) as replies:
        process.kill()
    assert [reply.result().status_code for reply in replies] == [503, 503]
    assert replies[0].result().json()["reason"]["code"] == "interrupted"
    assert service.client.get("/ping").status_code == 503
    service.wait_until_ready()
    assert views(service.draft(FRONTAL)) == ["frontal"]
    assert not running([worker, process])


def test_it_speaks_tls_and_takes_its_children_with_it_even_when_killed(trained_workspace, tmp_path):
    folder = serving_copy(trained_workspace, tmp_path)
    request = "req -x509 -newkey ed25519 -nodes -keyout key.pem -out cert.pem -subj /CN=test"
    subprocess.run(
        ["openssl", *request.split(), "-addext", "subjectAltName=IP:127.0.0.1"], cwd=folder, check=True
    )
    change_settings(folder, certificate="cert.pem", private_key="key.pem")
    with serving(folder, verify=ssl.create_default_context(cafile=folder / "cert.pem")) as service:
        assert wait_for(service.health)["status"]
        with pytest.raises(httpx.TransportError):
            service.client.get(service.client.base_url.copy_with(scheme="http", path="/ping"))
        wait_for(lambda: service.children(WORKER))
        children = service.children()
        service.process.send_signal(signal.SIGKILL)
        wait_for(lambda: not running(children))
