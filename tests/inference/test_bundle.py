import json

import pytest
from bundles import sealed

from cxreport.errors import CxreportError
from cxreport.inference.bundle import Bundle


def test_a_version_number_does_not_change_what_the_bundle_is(tmp_path):
    bundle = sealed(tmp_path / "b")
    bundle.stamped("7")
    reopened = Bundle.open(bundle.folder).verify()
    assert (reopened.name, reopened.version, reopened.digest) == ("vti", "7", bundle.digest)
    assert sealed(tmp_path / "other", weights=b"other").digest != bundle.digest


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("weights.safetensors", lambda file: file.write_bytes(b"weighty")),
        ("weights.safetensors", lambda file: file.unlink()),
        ("bundle.json", lambda file: file.write_text(file.read_text()[:50])),
        ("bundle.json", lambda file: file.write_text(file.read_text().replace("true", "false"))),
    ],
)
def test_damage_is_refused_by_name(tmp_path, name, damage):
    folder = sealed(tmp_path / "b", synthetic=True).folder
    damage(folder / name)
    with pytest.raises(CxreportError, match=f"damaged: {name}"):
        Bundle.open(folder).verify()


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    (tmp_path / "bundle.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(CxreportError, match="newer cxreport"):
        Bundle.open(tmp_path)
