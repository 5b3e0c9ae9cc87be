import json

import numpy as np
import pytest
import timm
import torch
from safetensors.torch import load_file, save_file

from cxreport.errors import CxreportError
from cxreport.models import backbones
from cxreport.models.encoder import Blueprint, Encoder
from cxreport.models.encoder_settings import EncoderSettings

PIXELS = np.random.default_rng(0).integers(256, size=(3, 64, 64), dtype=np.uint8)


def random_encoder(name="test_resnet", **changes):
    return Encoder.create(EncoderSettings(name=name, pretrained=False, size=64, **changes))


@pytest.fixture
def published(tmp_path):
    """A network, and a folder that holds it as the hub would."""
    network = timm.create_model("test_resnet", zero_init_last=False).eval()
    config = {"architecture": "test_resnet", "pretrained_cfg": network.pretrained_cfg}
    (tmp_path / "config.json").write_text(json.dumps(config))
    save_file(network.state_dict(), tmp_path / "model.safetensors")
    return network, tmp_path


@pytest.fixture
def hub_is_down(monkeypatch):
    def refuse(*_):
        raise ConnectionError

    monkeypatch.setattr(backbones, "hf_hub_download", refuse)


@pytest.mark.parametrize(
    ("name", "shape"),
    [("test_resnet", (4, 96)), ("test_vit", (16, 64)), ("test_mambaout", (4, 64))],
    ids=["channels first", "tokens", "channels last"],
)
def test_every_timm_layout_gives_a_grid_that_survives_saving(name, shape, tmp_path):
    encoder = random_encoder(name)
    encoder.save(tmp_path / "encoder")
    features = encoder.features(PIXELS)
    assert (features.shape, features.dtype) == ((3, *shape), np.float16)
    assert Blueprint.read(tmp_path / "encoder").shape == shape
    assert np.array_equal(Encoder.load(tmp_path / "encoder").features(PIXELS), features)


def test_a_fine_feature_map_is_averaged_down_to_the_grid():
    fine = random_encoder("test_vit").features(PIXELS).astype(np.float32).reshape(3, 4, 4, -1)
    coarse = random_encoder("test_vit", grid=2).features(PIXELS)
    np.testing.assert_allclose(coarse[:, 1], fine[:, :2, 2:].mean(axis=(1, 2)), atol=5e-3)


def test_the_same_settings_save_the_same_bytes(tmp_path):
    for seed in (1, 2):
        torch.manual_seed(seed)
        random_encoder().save(tmp_path / str(seed))
    assert (tmp_path / "1").read_bytes() == (tmp_path / "2").read_bytes()


def test_a_folder_of_weights_gives_what_timm_gives(published):
    network, folder = published
    mean, std = (torch.tensor(network.pretrained_cfg[name]).view(3, 1, 1) for name in ("mean", "std"))
    expected = network.forward_features((torch.tensor(PIXELS)[:, None] / 255 - mean) / std)
    features = Encoder.create(EncoderSettings(name=str(folder), size=64))(torch.tensor(PIXELS))
    torch.testing.assert_close(features, expected.flatten(2).transpose(1, 2))


def test_cached_weights_need_no_hub(published, hub_is_down, monkeypatch):
    network, folder = published
    monkeypatch.setattr(backbones, "try_to_load_from_cache", lambda _, file: str(folder / file))
    encoder = Encoder.create(EncoderSettings(name="test_resnet.r160_in1k", size=64))
    assert torch.equal(encoder.network.layer4[0].conv1.weight, network.layer4[0].conv1.weight)


def test_a_failed_download_names_the_way_out(hub_is_down, monkeypatch):
    monkeypatch.setattr(backbones, "try_to_load_from_cache", lambda *_: None)
    with pytest.raises(
        CxreportError, match=r"could not be downloaded.*timm/densenet121.tv_in1k into a folder"
    ):
        Encoder.create(EncoderSettings(name="densenet121.tv_in1k"))


@pytest.mark.parametrize("name", ["densnet121", "densenet121.no_such_tag", "no/such/folder"])
def test_an_unknown_encoder_is_refused(name):
    with pytest.raises(CxreportError, match="neither a timm model nor a folder"):
        Encoder.create(EncoderSettings(name=name))


def test_weights_that_do_not_fit_their_architecture_are_refused(published):
    _, folder = published
    save_file({"other": torch.zeros(1)}, folder / "model.safetensors")
    with pytest.raises(CxreportError, match="could not be built"):
        Encoder.create(EncoderSettings(name=str(folder)))


def test_an_encoder_from_a_newer_version_is_refused(tmp_path):
    random_encoder().save(tmp_path / "old")
    save_file(load_file(tmp_path / "old"), tmp_path / "new", {"blueprint": '{"format": 99}'})
    with pytest.raises(CxreportError, match="newer"):
        Encoder.load(tmp_path / "new")


def test_features_too_large_for_float16_are_an_error():
    encoder = random_encoder()
    encoder.network.conv1[0].weight.data *= 1e12
    with pytest.raises(CxreportError, match="not finite"):
        encoder.features(PIXELS)


@pytest.mark.parametrize(
    ("name", "blocks", "expected"),
    [
        ("test_resnet", 2, {"layer3.0", "layer4.0"}),
        ("test_vit", 1, {"blocks.5", "norm.weight", "norm.bias"}),
        ("test_convnext", 1, {"stages.3"}),  # and not the head's normalisation, which features never pass
    ],
)
def test_only_the_last_blocks_are_unfrozen(name, blocks, expected):
    encoder = random_encoder(name)
    encoder.unfreeze(blocks)
    learning = [name for name, weight in encoder.network.named_parameters() if weight.requires_grad]
    assert {".".join(name.split(".")[:2]) for name in learning} == expected


def test_all_blocks_can_be_unfrozen():
    encoder = random_encoder()
    encoder.unfreeze("all")
    assert all(weight.requires_grad for weight in encoder.parameters())
