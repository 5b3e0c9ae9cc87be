import numpy as np
import pytest

from cxreport.data.store import ArrayStore
from cxreport.models import features
from cxreport.models.encoder import Encoder
from cxreport.models.encoder_settings import EncoderSettings

KEYS = list("abcdefg")


@pytest.fixture
def images(tmp_path):
    store = ArrayStore(tmp_path / "stores", "pixels", (64, 64), np.uint8)
    store.append(KEYS, np.random.default_rng(0).integers(256, size=(7, 64, 64), dtype=np.uint8))
    return store


@pytest.fixture
def encoder_file(tmp_path):
    Encoder.create(EncoderSettings(name="test_resnet", pretrained=False, size=64)).save(tmp_path / "encoder")
    return tmp_path / "encoder"


def assert_as_served(store, encoder_file, images):
    encoder = Encoder.load(encoder_file)
    alone = np.concatenate([encoder.features(images.get([key])) for key in KEYS])
    np.testing.assert_allclose(store.get(KEYS), alone, rtol=2e-3, atol=1e-6)  # one step of float16


def test_stored_features_are_those_that_serving_computes(encoder_file, images):
    assert_as_served(features.encode_missing(encoder_file, images, KEYS), encoder_file, images)


def test_a_stopped_run_goes_on_with_the_missing_images_only(encoder_file, images, monkeypatch):
    monkeypatch.setattr(features, "SHARD", 3)
    encode, counts = Encoder.features, []

    def stop_in_the_second_shard(encoder, pixels):
        counts.append(len(pixels))
        if len(counts) == 4:
            raise MemoryError
        return encode(encoder, pixels)

    monkeypatch.setattr(Encoder, "features", stop_in_the_second_shard)
    with pytest.raises(MemoryError):
        features.encode_missing(encoder_file, images, KEYS)
    before = sum(counts)
    for _ in range(2):
        store = features.encode_missing(encoder_file, images, KEYS + KEYS)
    assert sum(counts) - before == len(KEYS) - 3
    assert store.missing(KEYS) == []


def test_new_weights_in_the_same_file_give_new_features(encoder_file, images):
    before = features.encode_missing(encoder_file, images, KEYS)
    encoder = Encoder.load(encoder_file)
    encoder.network.conv1[0].weight.data *= 2
    encoder.save(encoder_file)
    after = features.encode_missing(encoder_file, images, KEYS)
    np.testing.assert_allclose(after.get(KEYS), 2 * before.get(KEYS), rtol=2e-3, atol=1e-6)


def test_another_pixel_recipe_has_another_store(encoder_file, images):
    features.encode_missing(encoder_file, images, KEYS)
    equalised = ArrayStore(images.root, "equalised pixels", images.shape, images.dtype)
    assert features.store_for(encoder_file, equalised).missing(KEYS) == KEYS


@pytest.mark.integration
def test_a_dask_cluster_stores_the_same_features(encoder_file, images, monkeypatch):
    from distributed import LocalCluster

    monkeypatch.setattr(features, "SHARD", 2)
    with LocalCluster(n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None) as cluster:
        with monkeypatch.context() as here:
            here.delattr(Encoder, "features")  # so only the cluster's process can do the work
            store = features.encode_missing(encoder_file, images, KEYS, cluster.scheduler_address)
        assert_as_served(store, encoder_file, images)
