import pytest
import sqlalchemy as sql
from service import wait_for

from cxreport.monitoring.log import Entry, PredictionLog
from cxreport.monitoring.recorder import Recorder

ENTRY = Entry(id="one", channel="http", status="drafted", model="vti", version=1)


@pytest.fixture
def log(tmp_path):
    """It is out of reach until the folder `disk` is made."""
    return PredictionLog(sql.URL.create("sqlite", database=str(tmp_path / "disk" / "log.sqlite")))


def test_trouble_shows_and_the_entries_are_written_once_it_ends(log, tmp_path, capsys):
    with Recorder(log, tmp_path / "unlogged", pause=0.001) as recorder:
        recorder.record(ENTRY)
        wait_for(lambda: recorder.failing)
        assert recorder.backlog == 1
        (tmp_path / "disk").mkdir()
        wait_for(lambda: not recorder.failing)
    assert list(log.latest(9)["id"]) == ["one"]
    assert capsys.readouterr().err.count("cannot be used") == 1


def test_entries_that_could_not_be_written_survive_a_restart(log, tmp_path):
    with Recorder(log, tmp_path / "unlogged") as recorder:
        recorder.record(ENTRY)
    (tmp_path / "disk").mkdir()
    with Recorder(log, tmp_path / "unlogged"):
        wait_for(lambda: not list((tmp_path / "unlogged").iterdir()))
    assert list(log.latest(9)["time"]) == [ENTRY.time]


def test_a_log_that_is_deleted_under_the_service_is_made_anew(log, tmp_path):
    (tmp_path / "disk").mkdir()
    log.append([ENTRY.model_copy(update={"id": "old"})])
    (tmp_path / "disk" / "log.sqlite").unlink()
    with Recorder(log, tmp_path / "unlogged", pause=0.001) as recorder:
        recorder.record(ENTRY)
        wait_for(lambda: recorder.backlog == 0)
    assert list(log.latest(9)["id"]) == ["one"]
