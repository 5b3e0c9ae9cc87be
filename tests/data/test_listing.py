import os

import pytest

from cxreport.data.listing import UNREADABLE, export_folders, list_files
from cxreport.errors import CxreportError


def test_links_are_followed_once_and_odd_entries_are_marked(tmp_path):
    export, elsewhere = tmp_path / "export", tmp_path / "elsewhere"
    export.mkdir()
    elsewhere.mkdir()
    (elsewhere / "image").write_bytes(b"123")
    (export / "linked").symlink_to(elsewhere)
    (export / "loop").symlink_to(export)
    (export / "broken").symlink_to("nowhere")
    os.mkfifo(export / "pipe")
    found = [(file.name, file.size) for file in list_files(export)]
    assert found == [("broken", UNREADABLE), ("image", 3), ("pipe", UNREADABLE)]


def test_an_empty_export_is_an_error(tmp_path):
    with pytest.raises(CxreportError, match="is empty"):
        list_files(tmp_path)


def test_a_file_stands_for_its_folder(tmp_path):
    (tmp_path / "annotation.json").touch()
    assert export_folders([tmp_path / "annotation.json", tmp_path], tmp_path.parent / "out") == [tmp_path]


def test_an_export_may_not_hold_the_output(tmp_path):
    with pytest.raises(CxreportError, match="writes to"):
        export_folders([tmp_path], tmp_path / "out")
