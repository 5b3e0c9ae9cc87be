from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
import pytest

from cxreport.monitoring.alarms import find_alarms
from cxreport.monitoring.signals import OF_DRAFTS
from cxreport.monitoring.simulation import PORTABLE, ROOM, studies
from cxreport.monitoring.traffic import compare

START = datetime(2030, 1, 1, tzinfo=UTC)
REFERENCE = studies(400, np.random.default_rng(0))


@pytest.fixture
def traffic():
    """A study a minute."""
    return studies(400, np.random.default_rng(1)).assign(time=pd.date_range(START, periods=400, freq="min"))


def alarms(traffic, reference=REFERENCE):
    return find_alarms([compare(traffic, reference, 200, OF_DRAFTS)], 0.01).alarms


def test_devices_that_have_always_differed_raise_no_alarm(traffic):
    assert alarms(traffic) == []


def test_an_alarm_says_what_moved_by_how_much_since_when_and_on_which_device(traffic):
    traffic.loc[(traffic["device"] == PORTABLE) & (traffic.index >= 150), "brightness"] -= 40
    [alarm] = alarms(traffic)
    assert (alarm.signal, alarm.device) == ("brightness", PORTABLE)
    assert abs(alarm.since - (START + timedelta(minutes=150))) < timedelta(minutes=15)
    now = traffic.query("device == @PORTABLE")["brightness"].tail(100).mean()
    usual = REFERENCE.query("device == @PORTABLE")["brightness"].mean()
    for words in (
        "brightness",
        f"from {PORTABLE}",
        "since about 2030-01-01 02:",
        f"{usual:.3g} to {now:.3g}",
    ):
        assert words in str(alarm)


def test_a_device_with_a_twentieth_of_the_traffic_has_a_window_of_its_own(traffic):
    rare = "agfa-000000"
    reference = REFERENCE.assign(device=REFERENCE["device"].mask(REFERENCE.index % 20 == 0, rare))
    traffic.loc[traffic.index % 20 == 0, "device"] = rare
    traffic.loc[traffic["device"] == rare, "contrast"] += 15
    assert [(alarm.signal, alarm.device) for alarm in alarms(traffic, reference)] == [("contrast", rare)]


def test_a_few_far_studies_are_caught_although_the_middle_hardly_moves(traffic):
    traffic.loc[traffic.index % 14 == 0, "embedding_distance"] = 30
    assert {alarm.signal for alarm in alarms(traffic)} == {"embedding_distance"}


def test_a_tag_that_goes_missing_is_an_alarm(traffic):
    traffic.loc[traffic["device"] == ROOM, "sex"] = np.nan
    [alarm] = alarms(traffic)
    assert str(alarm).startswith(
        f"The sex is missing in 100% of the last 100 studies from {ROOM}, against 0%"
    )


def test_a_new_device_is_named(traffic):
    traffic.loc[traffic.index % 8 == 0, "device"] = "agfa-000000"
    assert (alarms(traffic)[0].signal, alarms(traffic)[0].device) == ("device", "agfa-000000")


def test_a_collapse_to_one_report_is_an_alarm(traffic):
    found = alarms(traffic.assign(identical_reports=7.0))
    assert {alarm.device for alarm in found} == {ROOM, PORTABLE}
    assert all(str(alarm).startswith("The draft is one and the same text, no. 7, in 100%") for alarm in found)
