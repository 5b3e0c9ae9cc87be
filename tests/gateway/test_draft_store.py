import os
import shutil
import time

import pytest

from cxreport.errors import Refusal
from cxreport.gateway.draft_store import DraftStore
from cxreport.inference.draft import Draft, ModelName


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "drafts"


def kept(store, folder, days_ago=0):
    draft = Draft(report="One.", variants=["Two."], model=ModelName(name="m", version="1"), sentences=[])
    store.keep(draft)
    if days_ago:
        os.utime(folder / f"{draft.id}.json", (then := time.time() - days_ago * 86_400, then))
    return draft.id


def test_a_draft_outlasts_a_restart_and_only_its_owner_can_read_it(folder):
    draft_id = kept(DraftStore(folder, 14), folder)
    assert DraftStore(folder, 14).wordings(draft_id) == ["One.", "Two."]
    assert [path.stat().st_mode & 0o077 for path in (folder, *folder.iterdir())] == [0, 0]


def test_an_expired_draft_is_withheld_at_once_and_deleted_by_the_sweep(folder):
    store = DraftStore(folder, 14)
    young, old = kept(store, folder, days_ago=13.9), kept(store, folder, days_ago=14.1)
    with pytest.raises(Refusal, match="within 14 days"):
        store.wordings(old)
    store.sweep()
    assert [file.stem for file in folder.iterdir()] == [young]


def test_a_retention_of_0_keeps_nothing_and_clears_what_was_kept(folder):
    kept(DraftStore(folder, 14), folder, days_ago=0.01)
    store = DraftStore(folder, 0)
    store.sweep()
    kept(store, folder)
    assert list(folder.iterdir()) == []


@pytest.mark.parametrize(("content", "code"), [("", "draft_not_found"), ('{"format": 2}', "newer_format")])
def test_a_file_that_is_cut_short_or_newer_is_refused(folder, content, code):
    store = DraftStore(folder, 14)
    draft_id = kept(store, folder)
    (folder / f"{draft_id}.json").write_text(content)
    with pytest.raises(Refusal) as refused:
        store.wordings(draft_id)
    assert refused.value.code == code


def test_the_last_of_the_disk_is_left_for_uploads(folder, monkeypatch):
    nearly_full = shutil.disk_usage(folder.parent)._replace(free=100 * 10**6)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: nearly_full)
    store = DraftStore(folder, 14)
    kept(store, folder)
    assert store.failing and list(folder.iterdir()) == []
