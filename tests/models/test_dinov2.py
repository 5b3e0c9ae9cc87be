import numpy as np
import pytest
import torch

from cxreport.models.dinov2 import ARCHITECTURE, Dinov2
from cxreport.models.encoder import Encoder
from cxreport.models.encoder_settings import EncoderSettings

PIXELS = np.random.default_rng(0).integers(256, size=(2, 64, 64), dtype=np.uint8)


@pytest.fixture(scope="module")
def plain():
    """timm's network. Its blocks start scaled to nothing and its biases at zero, so all is redrawn."""
    encoder = Encoder.create(
        EncoderSettings(pretrained=False, size=56, transformer_blocks=2, precision="float32")
    )
    generator = torch.Generator().manual_seed(0)
    for weight in encoder.parameters():
        weight.data.normal_(std=0.05 if weight.ndim > 1 else 1, generator=generator)
    return encoder


def test_in_float32_it_gives_the_same_bits_as_timm(tmp_path, plain):
    plain.save(tmp_path / "encoder")
    fast = Encoder.load(tmp_path / "encoder").frozen_on("cpu")
    assert isinstance(fast.network, Dinov2)
    assert np.array_equal(fast.features(PIXELS), plain.features(PIXELS))


def test_in_bfloat16_it_strays_from_float32_no_further_than_timm_does(tmp_path, plain, monkeypatch):
    exact = plain.features(PIXELS).astype(np.float32)
    monkeypatch.setattr(Encoder, "_in_bfloat16", True)
    plain.save(tmp_path / "encoder")
    fast = Encoder.load(tmp_path / "encoder").frozen_on("cpu")
    ours, timms = (np.linalg.norm(encoder.features(PIXELS) - exact) for encoder in (fast, plain))
    assert 0 < ours < 1.1 * timms


def test_it_can_still_be_fine_tuned(tmp_path, plain):
    plain.save(tmp_path / "encoder")
    encoder = Encoder.load(tmp_path / "encoder", to_unfreeze=True)
    encoder.unfreeze(1)
    assert [block.mlp.fc1.weight.requires_grad for block in encoder.network.blocks] == [False, True]


def test_a_variant_of_the_architecture_is_left_to_timm():
    assert Dinov2.instead_of(ARCHITECTURE, {"img_size": 56, "act_layer": "relu"}) is None
