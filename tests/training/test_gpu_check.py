"""The check itself needs a GPU. These rehearse it on the CPU, so that it keeps working between runs."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from training import archive

from cxreport.models.encoder import ENCODER_FILE, Encoder


@pytest.fixture(scope="module")
def gpu_check():
    return SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "gpu_check.py")))


def test_it_fails_without_a_gpu(gpu_check, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(SystemExit, match="sees no GPU"):
        gpu_check.main()


def test_a_generated_archive_trains_into_a_bundle_that_answers(gpu_check, tmp_path):
    settings = archive.settings("img_rnn")
    Encoder.create(settings.encoder).save(tmp_path / ENCODER_FILE)
    result = gpu_check.check("img_rnn", settings, gpu_check.generate(tmp_path, 8, 2, 32), tmp_path)
    assert result.last_loss < result.first_loss
    assert result.outcome in ("drafted", "no_text")
