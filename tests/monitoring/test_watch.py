import json
import math
import os
import threading
import time
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from cxreport.errors import CxreportError
from cxreport.monitoring import heartbeat
from cxreport.monitoring import watch as watching
from cxreport.monitoring.settings import MonitorSettings
from cxreport.monitoring.simulation import ROOM, register
from cxreport.monitoring.watch import update_alerts


@pytest.fixture
def webhook():
    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if server.status == 200:
                server.messages.append(message)
            self.send_response(server.status)
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.url, server.status, server.messages = f"http://127.0.0.1:{server.server_port}/secret", 200, []
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def watch(site, webhook):
    """Serves some studies from one room, and runs the scheduled check."""
    site.settings = MonitorSettings(window=100)

    def run(count=0, darker=0):
        table = site.studies(4 * count).query("device == @ROOM").head(count)
        site.serve(table.assign(brightness=table["brightness"] - darker), version=version)
        return update_alerts(site.workspace, site.settings, webhook.url, site.now)[1]

    version = register(site.workspace, site.studies(300).query("device == @ROOM"))
    return run


def test_an_alert_needs_new_studies_and_is_sent_once_and_again_when_it_clears(watch, webhook):
    first = watch(50, darker=40)
    assert (first.verdict.status, first.opened) == ("drift", [])
    assert watch().opened == watch(49, darker=40).opened == []

    assert watch(1, darker=40).drift_opened
    assert not watch(50, darker=40).drift_opened
    [message] = webhook.messages
    assert [(alert["family"], alert["device"]) for alert in message["opened"]] == [("inputs", ROOM)]
    assert "brightness" in message["text"]
    assert set(message) == {"text", "time", "version", "opened", "cleared"}
    assert set(message["opened"][0]) == {"family", "device", "text"}

    assert watch(100).open == []
    assert [len(message["cleared"]) for message in webhook.messages] == [0, 1]


def test_a_burst_that_the_next_studies_do_not_repeat_opens_no_alert(watch, webhook):
    watch(50, darker=40)
    later = watch(50)
    assert (later.verdict.status, later.open, webhook.messages) == ("drift", [], [])


def test_no_study_falls_between_two_checks_at_a_busy_site(watch):
    watch(50)
    assert watch(250).verdict.studies == 250


def test_silence_is_an_alert_that_waits_until_the_webhook_takes_it(site, watch, webhook, capsys):
    watch(1)
    site.now += timedelta(hours=30)
    webhook.status = 503
    failed = watch()
    assert ([alert.family for alert in failed.opened], failed.undelivered) == (["silence"], 1)
    assert not failed.drift_opened
    assert "secret" not in capsys.readouterr().err

    webhook.status = 200
    assert watch().undelivered == 0
    watch(1)
    assert [message["text"].splitlines()[1][:12] for message in webhook.messages] == [
        "No draft has",
        "Cleared: dra",
    ]


def test_alerts_from_a_newer_version_are_a_clear_error(site, watch):
    site.workspace.private("alerts.json").write_text('{"format": 99}')
    with pytest.raises(CxreportError, match="newer cxreport"):
        watch()


def test_new_drift_is_returned_although_the_report_cannot_be_published(site, watch):
    watch(50, darker=40)
    site.serve(site.studies(200).query("device == @ROOM").eval("brightness = brightness - 40"), version=2)
    (site.workspace.reports / "monitor.html").mkdir(parents=True)
    result = watching.watch(site.workspace, site.settings)
    assert result.drift_opened and "could not be published" in str(result)


def test_an_alert_stays_open_while_a_new_version_has_too_few_drafts_to_test(site, watch):
    watch(300, darker=40)
    [alert] = watch(50, darker=40).opened
    version = register(site.workspace, site.studies(20))
    site.serve(site.studies(60), version=version, status="refused", reason="blank", signals={})
    result = watch()
    assert (result.verdict.drifted, result.cleared, result.open) == (["outcome"], [], [alert])


def test_a_log_that_cannot_be_read_is_an_error_and_one_alert_until_it_is_mended(site, watch, webhook):
    watch(1)
    file = site.workspace.private("predictions.sqlite")
    sound, beaten = file.read_bytes(), site.workspace.private("last-check").stat().st_mtime_ns
    file.write_bytes(b"no database" * 100)
    for _ in range(2):
        with pytest.raises(CxreportError, match="cannot be used"):
            update_alerts(site.workspace, site.settings, webhook.url, site.now)
    assert site.workspace.private("last-check").stat().st_mtime_ns == beaten
    file.write_bytes(sound)
    assert watch().open == []
    failed, mended = webhook.messages
    assert failed["opened"][0]["family"] == mended["cleared"][0]["family"] == "unchecked"


def test_only_a_check_that_works_and_delivers_its_alerts_renews_the_heartbeat(site, watch, webhook):
    assert heartbeat.seconds_since_check(site.workspace) == math.inf
    watch(1)
    os.utime(site.workspace.private("last-check"), (0, time.time() - 5 * 3600))

    site.now += timedelta(hours=30)
    webhook.status = 503
    assert "has not taken yet: 1" in str(watch())
    assert "5.0 hours ago" in heartbeat.in_words(site.workspace)

    webhook.status = 200
    watch()
    assert heartbeat.seconds_since_check(site.workspace) < 3600
