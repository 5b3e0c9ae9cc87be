import pytest

from cxreport.data.site_key import SiteKey
from cxreport.errors import CxreportError


def test_pseudonyms_last_and_differ_by_site_and_kind(tmp_path):
    pseudonym = SiteKey.open(tmp_path / "a").pseudonym("patient", "x123")
    assert SiteKey.open(tmp_path / "a").pseudonym("patient", " X123 ") == pseudonym
    assert SiteKey.open(tmp_path / "a").pseudonym("study", "x123") != pseudonym
    assert SiteKey.open(tmp_path / "b").pseudonym("patient", "x123") != pseudonym
    assert (tmp_path / "a").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("change", [lambda path: path.unlink(), lambda path: path.write_text("7" * 64)])
def test_a_lost_or_changed_key_is_an_error_until_it_is_accepted(tmp_path, change):
    old = SiteKey.open(tmp_path / "key")
    change(tmp_path / "key")
    with pytest.raises(CxreportError, match="missing or has changed"):
        SiteKey.open(tmp_path / "key")
    (tmp_path / "key.fingerprint").unlink()
    assert SiteKey.open(tmp_path / "key") != old
