import json

import numpy as np
import pytest
from dicom_files import dicom, scene
from PIL import Image
from typer.testing import CliRunner

from cxreport.cli.main import app
from cxreport.errors import CxreportError

GREY = scene(256, 256)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "film").write_bytes(dicom(255 - GREY, photometric="MONOCHROME1"))
    return tmp_path


def preview(out="seen.png"):
    CliRunner().invoke(app, ["preview", "film", "--out", out], catch_exceptions=False)
    return np.array(Image.open(out))


def test_outside_a_workspace_it_writes_the_default_rendering():
    assert (preview() == GREY).all()


def test_a_workspace_gives_its_settings_until_ingest_has_resolved_them(folder):
    (folder / "dvc.yaml").touch()
    (folder / "params.yaml").write_text("pixels: {size: 64}")
    assert preview().shape == (64, 64)

    (folder / "work/ingest").mkdir(parents=True)
    (folder / "work/ingest/summary.json").write_text(
        json.dumps({"pixels": {"size": 96, "rendering": "equalised"}})
    )
    equalised = preview()
    assert equalised.shape == (96, 96)
    assert np.percentile(equalised, [25, 50, 75]) == pytest.approx([64, 128, 191], abs=4)


def test_it_never_overwrites_the_image(folder):
    before = (folder / "film").read_bytes()
    with pytest.raises(CxreportError, match="another name"):
        preview(out="film")
    assert (folder / "film").read_bytes() == before
