import json

import pytest

from cxreport.data.phantoms.study import phantom_study
from cxreport.imaging.settings import PixelRecipe
from cxreport.inference.screen import Screen
from cxreport.inference.study import Study, read_study
from cxreport.models.encoder import Encoder
from cxreport.settings import Limits


@pytest.mark.integration
def test_the_pipeline_fits_a_screen_that_admits_unseen_phantoms(trained_workspace):
    work = trained_workspace / "work"
    counts = json.loads((work / "screen/validation.json").read_text())
    assert counts["admitted"] == counts["studies"] > 0

    screen = Screen.load(work / "screen/screen.safetensors")
    encoder = Encoder.load(work / "encode/encoder.safetensors")
    for index in range(1000, 1010):
        radiographs = read_study(Study(phantom_study(0, index).files), PixelRecipe(), Limits())
        assert screen.admit(radiographs, encoder.features).views == ["frontal", "lateral"][: len(radiographs)]
