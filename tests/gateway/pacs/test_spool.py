import os
import time

import pytest

from cxreport.data.site_key import SiteKey
from cxreport.errors import CxreportError
from cxreport.gateway.pacs.settings import DicomSettings
from cxreport.gateway.pacs.spool import REDUCED, Spool, SpoolFull, own_spool

KEY = SiteKey(b"a key")


@pytest.fixture
def reopen(tmp_path):
    return lambda **settings: Spool(tmp_path, KEY, DicomSettings(**settings))


def contents(spool):
    return [
        [spool.path(name, f).read_bytes() for f in one.record.images.values()]
        for name, one in spool.studies.items()
    ]


def finish(spool, refused=False):
    for name, study in spool.studies.items():
        files = list(study.record.images.values())
        spool.update(name, {file + REDUCED: b"small" for file in files}, examined=files, refused=refused)
        spool.close(name)


def test_an_added_image_is_there_after_a_restart_and_a_half_made_study_is_not(reopen, tmp_path):
    reopen().add("1.2", "1.2.1", "PACS", b"frontal")
    (half := tmp_path / "open" / "half").mkdir()
    (half / "image").write_bytes(b"never acknowledged")
    assert contents(reopen()) == [[b"frontal"]] and not half.exists()


def test_no_uid_reaches_a_file_name_and_only_the_owner_can_read_a_file(reopen, tmp_path):
    reopen().add("../../canary", "/canary\0", "PACS", b"frontal")
    files = [file for file in tmp_path.rglob("*") if file.is_file()]
    assert len(files) == 3 and not any("canary" in str(file.relative_to(tmp_path)) for file in files)
    assert {file.stat().st_mode & 0o077 for file in files} == {0}


def test_a_delivered_study_is_unreadable_until_a_new_image_of_it_comes(reopen, tmp_path):
    spool = reopen()
    spool.add("1.2", "1.2.1", "PACS", b"frontal")
    finish(spool)
    left = b"".join(file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())
    assert not any(word in left for word in (b"frontal", b"small", b"record.json"))
    spool = reopen()
    spool.add("1.2", "1.2.1", "PACS", b"frontal, transcoded")
    assert contents(spool) == []
    spool.add("1.2", "1.2.2", "PACS", b"lateral")
    assert contents(spool) == [[b"small", b"lateral"]]


def test_after_a_refusal_only_a_changed_image_counts_as_new(reopen):
    spool = reopen()
    spool.add("1.2", "1.2.1", "PACS", b"cut short")
    finish(spool, refused=True)
    spool.add("1.2", "1.2.1", "PACS", b"cut short")
    assert contents(spool) == []
    spool.add("1.2", "1.2.1", "PACS", b"whole")
    assert contents(spool) == [[b"whole"]]


@pytest.mark.parametrize("delivered", [False, True])
def test_an_image_that_comes_again_under_another_patient_replaces_the_first(reopen, delivered):
    spool = reopen()
    spool.add("1.2", "1.2.1", "PACS", b"misfiled", "P1")
    if delivered:
        finish(spool)
    spool.add("1.2", "1.2.1", "PACS", b"corrected", "P2")
    spool.add("1.2", "1.2.1", "PACS", b"corrected, transcoded", "P2")
    assert contents(spool) == [[b"corrected"]]
    assert [study.record.needs_result for study in spool.studies.values()] == [True]


def test_an_image_that_comes_just_before_the_close_keeps_its_study_open(reopen):
    spool = reopen()
    spool.add("1.2", "1.2.1", "PACS", b"frontal")
    [(name, study)] = spool.studies.items()
    spool.add("1.2", "1.2.2", "PACS", b"lateral")
    spool.update(name, examined=list(study.record.images.values()))
    spool.close(name)
    assert contents(spool) == [[b"frontal", b"lateral"]]


def test_a_full_spool_refuses_new_images_until_a_study_leaves(reopen):
    spool = reopen(spool_megabytes=0.003)
    spool.add("1.2", "1.2.1", "PACS", bytes(2000))
    spool.add("1.2", "1.2.1", "PACS", bytes(2000))
    with pytest.raises(SpoolFull):
        spool.add("1.3", "1.3.1", "PACS", bytes(2000))
    finish(spool)
    spool.add("1.3", "1.3.1", "PACS", bytes(2000))
    assert contents(spool) == [[bytes(2000)]]


@pytest.mark.parametrize("settings", [{"remember_days": 1}, {"spool_megabytes": 0.001}])
def test_the_older_study_is_forgotten_with_age_or_for_room(reopen, tmp_path, settings):
    spool = reopen(**settings)
    spool.add("1.2", "1.2.1", "PACS", b"older")
    finish(spool)
    [older] = (tmp_path / "remembered").iterdir()
    os.utime(older, (time.time() - 2 * 86400,) * 2)
    spool.add("1.3", "1.3.1", "PACS", b"newer")
    finish(spool)
    spool.forget_old()
    assert not older.exists() and len(list(older.parent.iterdir())) == 1


def test_a_newer_format_and_a_second_node_are_clear_errors(reopen, tmp_path):
    held = own_spool(tmp_path, KEY, DicomSettings())
    with held, pytest.raises(CxreportError, match="Another"), own_spool(tmp_path, KEY, DicomSettings()):
        pass
    (tmp_path / "format").write_text("2")
    with pytest.raises(CxreportError, match="newer cxreport"):
        reopen()


@pytest.mark.parametrize(("peers", "owed"), [(["OLD@a:1", "NEW@b:1"], "OLD"), (["NEW@b:1"], "NEW")])
def test_a_late_images_result_is_for_its_own_sender_only_if_the_first_sender_is_gone(reopen, peers, owed):
    (spool := reopen()).add("1", "1.1", "OLD", b"frontal")
    finish(spool)
    (spool := reopen(peers=peers)).add("1", "1.2", "NEW", b"lateral")
    assert [study.record.sender for study in spool.studies.values()] == [owed]
