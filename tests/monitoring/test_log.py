from datetime import UTC, datetime, timedelta, timezone

import pandas as pd
import pytest
import sqlalchemy as sql
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from pydantic import ValidationError

from cxreport.errors import CxreportError
from cxreport.monitoring.log import PREDICTIONS, Entry, Feedback, PredictionLog, Rows
from cxreport.monitoring.settings import MonitorSettings


def entry(day, **changes):
    fields = {"channel": "http", "status": "drafted", "model": "vti", "version": 1} | changes
    return Entry(id=f"day-{day}", time=datetime(2030, 1, day, 9, tzinfo=UTC), **fields)


def test_the_latest_matching_entries_come_back_oldest_first_with_a_column_for_each_signal(url):
    log = PredictionLog(url)
    log.append([entry(5, signals={"words": 50, "added_later": 0.5}), entry(4, version=2)])
    log.append([entry(1), entry(2, signals={"words": 20}), entry(3, status="refused", reason="blank")])
    frame = log.latest(2, status="drafted", version=1)
    assert list(frame["words"]) == [20, 50]
    assert list(frame["added_later"].isna()) == [True, False]
    assert frame["time"].iloc[0] == datetime(2030, 1, 2, 9, tzinfo=UTC)
    assert list(log.latest(9, status="refused")["reason"]) == ["blank"]


def test_a_repeated_write_adds_nothing(url):
    log = PredictionLog(url)
    log.append([entry(1)])
    log.append([entry(1), entry(2)])
    assert list(log.latest(9)["id"]) == ["day-1", "day-2"]


def test_the_migrations_make_the_table_that_the_code_expects(url):
    assert PredictionLog(url).latest(1).empty
    with sql.create_engine(url, poolclass=sql.NullPool).connect() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": "cxreport_log_version"})
        assert compare_metadata(context, PREDICTIONS.metadata) == []


def test_a_log_from_a_newer_version_is_a_clear_error(url):
    PredictionLog(url).append([entry(1)])
    with sql.create_engine(url, poolclass=sql.NullPool).begin() as connection:
        connection.exec_driver_sql("UPDATE cxreport_log_version SET version_num = '999'")
    with pytest.raises(CxreportError, match="newer cxreport"):
        PredictionLog(url).append([entry(2)])


def test_text_cannot_be_logged_as_a_signal():
    with pytest.raises(ValidationError):
        entry(1, signals={"report": "The lungs are clear."})


@pytest.mark.parametrize("database", ["postgresql://me:secret@db/log", "postgresql://db/log?password=secret"])
def test_a_password_is_kept_out_of_the_settings(database):
    with pytest.raises(ValidationError, match="PGPASSWORD"):
        MonitorSettings(database=database)


def test_feedback_comes_back_with_its_drafts_device_and_only_the_first_counts(url):
    log = PredictionLog(url)
    log.append([Feedback(id="day-1", edit_rate=0.25, added=["Pleural Effusion", "Jane Doe"])])
    log.append([Feedback(id="day-1", edit_rate=0.9, removed=["Edema"]), Feedback(id="day-2", edit_rate=0)])
    log.append([entry(1, device="agfa-0a1b2c"), entry(2, version=2)])
    [row] = log.read(Rows({"version": 1}, feedback=True)).to_dict("records")
    assert (row["device"], row["edit_rate"]) == ("agfa-0a1b2c", 0.25)
    assert (row["added_pleural_effusion"], row["removed_edema"]) == (1, 0)
    assert "jane" not in str(row).lower()


def test_only_drafted_studies_give_their_accession_numbers(url):
    log = PredictionLog(url)
    log.append([entry(1, accession="a"), entry(2), entry(3, accession="b", status="refused")])
    assert log.drafted_accessions() == {"a"}


def test_a_period_is_read_in_any_time_zone_and_a_long_one_is_sampled(url):
    log = PredictionLog(url)
    log.append([entry(day) for day in range(1, 10)])
    after = datetime(2030, 1, 2, 10, tzinfo=timezone(timedelta(hours=2)))  # an hour before day 2's entry
    assert list(log.read(Rows(after=after, first=2))["id"]) == ["day-2", "day-3"]
    assert list(log.read(Rows(until=after))["id"]) == ["day-1"]
    assert (log.count(Rows(last=5)), log.count(Rows(last=50))) == (5, 9)
    sample = set(log.read(Rows(last=5), most=3)["id"])
    assert len(sample) == 3
    assert sample < {"day-5", "day-6", "day-7", "day-8", "day-9"}


def test_a_headers_own_words_cannot_be_logged_as_a_device():
    with pytest.raises(ValidationError):
        entry(1, device="ACME </script>")


@pytest.mark.parametrize("feedback", [False, True])
def test_a_versions_latest_rows_cost_no_more_in_a_longer_log(tmp_path, feedback):
    def thousands_of_steps(days):
        url = sql.URL.create("sqlite", database=str(tmp_path / f"{days}.sqlite"))
        times = pd.date_range("2030-01-01", periods=days, tz=UTC)
        PredictionLog(url).append([entry(1).model_copy(update={"id": str(at), "time": at}) for at in times])
        steps = []
        with sql.create_engine(url, poolclass=sql.NullPool).connect() as connection:
            connection.connection.set_progress_handler(lambda: steps.append(1), 1000)
            connection.execute(Rows({"version": 1}, last=5, feedback=feedback).select("id")).all()
        return len(steps)

    assert thousands_of_steps(1000) == thousands_of_steps(10)
