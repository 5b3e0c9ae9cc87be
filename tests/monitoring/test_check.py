import json
import uuid
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from service import add_hollow_champion

from cxreport.monitoring.check import check
from cxreport.monitoring.log import Entry, PredictionLog
from cxreport.monitoring.settings import MonitorSettings
from cxreport.workspace import Workspace

SETTINGS = MonitorSettings()


def lengths(count, seed, mean=40):
    return np.random.default_rng(seed).poisson(mean, count).tolist()


@pytest.fixture
def workspace(tmp_path):
    """Its reference is large enough for Evidently to pick, by default, the test that cries wolf."""
    workspace = Workspace(tmp_path)
    add_hollow_champion(
        workspace, json.dumps({"report_words": lengths(2000, 0), "sentence_count": [5] * 2000})
    )
    return workspace


def serve(workspace, words, hours_ago=0, version=1):
    fields = {"channel": "http", "status": "drafted", "model": "hollow", "version": version}
    fields["time"] = datetime.now(UTC) - timedelta(hours=hours_ago)
    signals = [{"report_words": count, "sentence_count": 5} for count in words]
    entries = [Entry(id=uuid.uuid4().hex, signals=one, **fields) for one in signals]
    PredictionLog.of(workspace, SETTINGS).append(entries)


def test_the_latest_drafts_are_ok_when_unchanged_and_drift_when_cut_to_half(workspace):
    serve(workspace, lengths(60, 1), hours_ago=1)
    verdict = check(workspace, SETTINGS)
    assert (verdict.status, verdict.studies, verdict.drifted) == ("ok", 60, [])
    serve(workspace, lengths(50, 2, mean=20))
    verdict = check(workspace, SETTINGS, last=50)
    assert (verdict.status, verdict.studies, verdict.drifted) == ("drift", 50, ["report_words"])
    assert verdict.signals["report_words"].mean == pytest.approx(20, abs=2)
    assert "report_words" in verdict.page.read_text()


@pytest.mark.parametrize(
    ("count", "hours_ago", "status"),
    [(0, 0, "too_little_data"), (49, 0, "too_little_data"), (60, 25, "stale")],
)
def test_few_or_old_drafts_are_never_ok(workspace, count, hours_ago, status):
    serve(workspace, lengths(count, 1), hours_ago)
    verdict = check(workspace, SETTINGS)
    assert (verdict.status, verdict.studies, verdict.page) == (status, count, None)


def test_a_new_version_is_not_judged_by_the_drafts_of_the_old_one(workspace):
    serve(workspace, lengths(60, 1), hours_ago=1)
    serve(workspace, lengths(3, 2), version=add_hollow_champion(workspace).number)
    verdict = check(workspace, SETTINGS)
    assert (verdict.status, verdict.studies, verdict.version) == ("too_little_data", 3, 2)


def test_a_reference_too_small_to_show_drift_is_never_ok(workspace):
    version = add_hollow_champion(workspace, json.dumps({"report_words": [40, 41]}))
    serve(workspace, lengths(60, 1, mean=5), version=version.number)
    assert check(workspace, SETTINGS).status == "too_little_data"
