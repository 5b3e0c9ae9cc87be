"""The check itself needs a GPU. These rehearse it on the CPU, so that it keeps working between runs."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from training import archive

from cxreport.inference.predictor import Predictor


@pytest.fixture(scope="module")
def gpu_check():
    return SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "gpu_check.py")))


def test_it_fails_without_a_gpu(gpu_check, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(SystemExit, match="sees no GPU"):
        gpu_check.main()


@pytest.mark.integration
def test_a_generated_archive_trains_into_a_bundle_that_answers(gpu_check, tmp_path):
    settings = archive.settings("img_rnn", {"encoder": {"size": 96}})
    data = gpu_check.generate(tmp_path, 40, 2, settings)
    gpu_check.fit_shared_parts(settings, data, tmp_path)
    result = gpu_check.check("img_rnn", settings, data, tmp_path)
    assert result.last_loss < result.first_loss
    assert result.outcome == "drafted"
    grounded = Predictor.load(gpu_check.seal(tmp_path / "grounded", "grounded"), "cpu")
    assert min(gpu_check.drafting_seconds(grounded, 2)) > 0
