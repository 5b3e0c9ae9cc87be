from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError

from cxreport.monitoring import simulation
from cxreport.monitoring.check import Monitor
from cxreport.monitoring.log import Feedback, PredictionLog
from cxreport.monitoring.settings import MonitorSettings


def test_the_latest_drafts_are_ok_when_unchanged_and_drift_when_cut_to_half(site):
    site.serve(site.studies(60))
    verdict = site.verdict()
    assert (verdict.status, verdict.studies, verdict.drifted) == ("ok", 60, [])
    cut = site.studies(50).eval("report_words = report_words // 2")
    site.serve(cut)
    verdict = site.verdict(last=50)
    assert (verdict.status, verdict.studies, verdict.drifted) == ("drift", 50, ["report_words"])
    assert verdict.signals["report_words"].mean == pytest.approx(cut["report_words"].mean())


@pytest.mark.parametrize(
    ("count", "hours_later", "status"),
    [(0, 0, "too_little_data"), (49, 0, "too_little_data"), (60, 25, "stale")],
)
def test_few_or_old_drafts_are_never_ok(site, count, hours_later, status):
    site.serve(site.studies(count))
    site.now += timedelta(hours=hours_later)
    verdict = site.verdict()
    assert (verdict.status, verdict.studies) == (status, count)


def test_a_new_version_is_not_judged_by_the_drafts_of_the_old_one(site):
    site.serve(site.studies(60))
    site.serve(site.studies(3), version=simulation.register(site.workspace, site.studies(20)))
    verdict = site.verdict()
    assert (verdict.status, verdict.studies, verdict.version) == ("too_little_data", 3, 2)
    assert site.verdict(version=1).status == "ok"


def test_a_reference_too_small_to_show_drift_is_never_ok(site):
    site.serve(site.studies(60), version=simulation.register(site.workspace, site.studies(2)))
    assert site.verdict().status == "too_little_data"


def test_a_tag_that_the_reference_never_had_is_not_tested(site):
    version = simulation.register(site.workspace, site.studies(100).assign(device=None).drop(columns="age"))
    site.serve(site.studies(60).assign(device=simulation.ROOM), version=version)
    verdict = site.verdict()
    assert verdict.status == "ok"
    assert not {"age", "device"} & set(verdict.signals)


def test_a_new_version_that_refuses_everything_is_drift_although_it_has_no_drafts(site):
    site.serve(site.studies(300))
    version = simulation.register(site.workspace, site.studies(20))
    site.serve(site.studies(50), version=version, status="refused", reason="blank", signals={})
    verdict = site.verdict()
    assert (verdict.status, verdict.drifted, verdict.service.refusals) == (
        "drift",
        ["outcome"],
        {"blank": 50},
    )


@pytest.mark.parametrize(
    ("rounds", "refused", "status", "drifted"),
    [(1, 60, "ok", []), (1, 61, "drift", ["outcome"]), (20, 30, "drift", ["outcome"])],
)
def test_over_half_refused_is_never_ok_even_from_the_first_day(site, rounds, refused, status, drifted):
    for _ in range(rounds):
        site.serve(site.studies(refused), status="refused", reason="blank", signals={})
        site.serve(site.studies(60 // rounds))
    verdict = site.verdict()
    assert (verdict.status, verdict.drifted) == (status, drifted)


def test_a_service_that_has_only_ever_refused_is_drift(site):
    site.serve(site.studies(50), status="refused", reason="blank", signals={})
    verdict = site.verdict()
    assert (verdict.status, verdict.studies, verdict.drifted) == ("drift", 0, ["outcome"])


def test_slow_answers_and_heavier_edits_are_drift_from_the_sites_first_traffic(site):
    first = site.serve(site.studies(300), seconds=0.3)
    later = site.serve(site.studies(60), seconds=11)
    site.log.append([Feedback(id=one.id, time=one.time, edit_rate=0.1) for one in first])
    site.log.append([Feedback(id=one.id, time=one.time, edit_rate=0.6, added=["Edema"]) for one in later])
    assert site.verdict().drifted == ["slow", "edit_rate", "findings_added", "added_edema"]


def test_an_adopted_period_becomes_the_reference_for_what_comes_after_it(site):
    start = site.now
    site.serve(site.studies(100).eval("brightness = brightness + 40"))
    period = {"reference_from": start.replace(tzinfo=None), "reference_until": site.now}
    site.serve(site.studies(60).eval("brightness = brightness + 40"))
    assert site.verdict().drifted == ["brightness"]
    site.settings = MonitorSettings(**period)
    verdict = site.verdict()
    assert (verdict.status, verdict.studies) == ("ok", 60)
    assert "100 drafts of the adopted period" in verdict.message


def test_an_adopted_period_with_no_drafts_is_said_to_be_unused(site):
    site.serve(site.studies(60))
    site.settings = MonitorSettings(reference_from="2001-01-01", reference_until="2001-02-01")
    assert "adopted period holds too few" in site.verdict().message


def test_half_a_period_is_an_error():
    with pytest.raises(ValidationError, match="reference_until"):
        MonitorSettings(reference_from=datetime(2030, 1, 1, tzinfo=UTC))


def test_a_check_gives_the_same_verdict_on_either_database(site, url):
    site.serve(pd.concat([site.studies(60), site.studies(40).assign(age=np.nan)]))
    other = PredictionLog(url)
    other.append(site.served)
    check = Monitor(other, site.monitor.registry, site.settings).check(100, now=site.now)
    assert check.verdict.drifted == ["age"]
    assert check.verdict == site.verdict(last=100)
