import json

import pytest

from cxreport.errors import CxreportError
from cxreport.gateway.keys import Keys


@pytest.fixture
def keys(tmp_path, monkeypatch):
    monkeypatch.delenv("CXREPORT_API_KEY", raising=False)
    return Keys(tmp_path)


def test_a_key_is_known_by_its_name_and_stored_only_as_a_hash(keys, tmp_path):
    ward, pacs = keys.add("ward-3"), keys.add("pacs")
    assert [keys.name_of(key) for key in (ward, pacs, ward[:-1], "", "é")] == ["ward-3", "pacs", *[None] * 3]
    assert not any(ward in file.read_text() for file in tmp_path.iterdir())


def test_a_revoked_key_stops_at_once_in_another_process(keys, tmp_path):
    ward, pacs = keys.add("ward"), keys.add("pacs")
    Keys(tmp_path).revoke("ward")
    assert (keys.name_of(ward), keys.name_of(pacs)) == (None, "pacs")


def test_the_first_key_is_generated_once_into_a_private_file(keys):
    keys.ensure_one()
    key = keys.first_key_file.read_text().strip()
    keys.ensure_one()
    assert keys.name_of(key) == "default"
    assert keys.first_key_file.stat().st_mode & 0o777 == 0o600


def test_a_key_in_the_environment_works_and_none_is_generated(keys, monkeypatch):
    monkeypatch.setenv("CXREPORT_API_KEY", "secret\n")
    assert "secret" not in keys.ensure_one()
    assert keys.name_of("secret") == "$CXREPORT_API_KEY"
    assert not keys.stored()


def test_an_empty_variable_is_not_a_key(keys, monkeypatch):
    monkeypatch.setenv("CXREPORT_API_KEY", "")
    assert keys.name_of("") is None


def test_a_name_is_never_given_a_second_key(keys):
    first = keys.add("ward")
    with pytest.raises(CxreportError, match="already"):
        keys.add("ward")
    assert keys.name_of(first) == "ward"


@pytest.mark.parametrize(("content", "cause"), [(json.dumps({"format": 2}), "newer"), ("{", "damaged")])
def test_a_file_that_cannot_be_trusted_is_an_error(keys, tmp_path, content, cause):
    (tmp_path / "api-keys.json").write_text(content)
    with pytest.raises(CxreportError, match=cause):
        keys.name_of("any")
