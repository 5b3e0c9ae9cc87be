import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from cxreport.errors import CxreportError
from cxreport.monitoring.simulation import PORTABLE, register
from cxreport.monitoring.watch import publish

pytestmark = pytest.mark.integration


@contextmanager
def browser_page():
    """A request to anywhere else is stopped, and fails the test."""
    outside = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page()
        page.route(
            re.compile(r"^https?://(?!127\.0\.0\.1:)"),
            lambda route: (outside.append(route.request.url), route.abort()),
        )
        expect.set_options(timeout=60_000)
        yield page
    assert outside == []


def test_the_demo_shows_its_shift_in_chromium_with_no_outside_request_and_cannot_be_changed(tmp_path):
    command = [sys.executable, "-m", "cxreport", "dashboard", "--demo", "--port", "0"]
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen(
        command, cwd=tmp_path, env=environment, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            said = ""
            while not (address := re.search(r"(http://\S+)/projects/([\w-]+)", said)):
                line = process.stderr.readline()
                assert line, said
                said += line
            assert (said.count("A change in"), said.count("Cleared:")) == (1, 1)
            with browser_page() as page:
                page.goto(address[0])
                expect(page.get_by_text(f"version 1, {PORTABLE}").first).to_be_visible()
                page.get_by_text("Words, against the radiologists").scroll_into_view_if_needed()
                expect(page.get_by_text("radiologists, 50%").first).to_be_visible()
                project = f"{address[1]}/api/projects/{address[2]}"
                reports = httpx.get(f"{project}/snapshots").raise_for_status().json()
                drifted = next(report for report in reports if "drift" in report["tags"])
                page.goto(f"{address[0]}/reports/{drifted['id']}")
                expect(page.get_by_text(f"studies from {PORTABLE}").first).to_be_visible()
                expect(page.get_by_text("Drift in column 'brightness'")).to_be_visible()
            assert httpx.delete(project).status_code == 403
        finally:
            process.terminate()
        assert "Traceback" not in process.stderr.read()
    assert (process.returncode, list(tmp_path.glob("cxreport-demo-*"))) == (0, [])


def test_an_address_beyond_loopback_needs_the_word_that_a_proxy_guards_it():
    from cxreport.monitoring.dashboard import listen

    with pytest.raises(CxreportError, match="has no login"):
        listen("0.0.0.0", 0, behind_proxy=False)
    with listen("0.0.0.0", 0, behind_proxy=True) as listener:
        assert listener.getsockname()[0] == "0.0.0.0"


@pytest.mark.parametrize("drafted", [0, 300])
def test_a_version_that_refuses_everything_gets_a_report(site, drafted):
    site.serve(site.studies(drafted))
    version = register(site.workspace, site.studies(20))
    site.serve(site.studies(60), version=version, status="refused", reason="blank", signals={})
    check = site.monitor.check(60, now=site.now)
    publish(site.workspace, check, site.settings)
    assert "Most studies are refused" in check.verdict.page.read_text()


@pytest.mark.parametrize("lost", [[], ["age", "device", "report_words"]])
def test_a_report_holds_the_checks_p_values_and_one_check_is_one_point(site, lost):
    from cxreport.monitoring.snapshot import snapshot

    site.serve(site.studies(60).assign(has_lateral=0.0, identical_reports=7.0, **dict.fromkeys(lost)))
    check = site.monitor.check(60, now=site.now)
    metrics = snapshot(check, 0.01).dict()["metrics"]
    scores = {one["config"]["column"]: one["value"] for one in metrics if "threshold" in one["config"]}
    assert scores == {name: check.verdict.signals[name].p_value for name in scores}
    assert scores["has_lateral"] <= 0.01 < scores["sentence_words"]

    for _ in range(2):
        publish(site.workspace, check, site.settings)
    assert "Status: drift" in check.verdict.page.read_text()
    assert len(list(site.workspace.private("dashboard").glob("*/snapshots/*.json"))) == 1
