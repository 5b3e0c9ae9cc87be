import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cxreport.data.store import ArrayStore
from cxreport.models.fit_settings import FitSettings
from cxreport.training.batches import Batches, TrainingStudy, plan_epoch, rebalanced


def studies(count):
    lengths = np.random.default_rng(0).integers(2, 12, count)
    return [
        TrainingStudy([f"f{n}", f"l{n}"], ["frontal", "lateral"], [4], [[5] * 6] * size, [1] * size, str(n))
        for n, size in enumerate(lengths)
    ]


def order(batches):
    return [int(study.reference) for batch in batches for study in batch]


@given(st.integers(1, 80), st.integers(1, 9), st.integers(0, 99))
def test_an_epoch_shows_every_study_once_in_full_batches(count, size, epoch):
    batches = plan_epoch(studies(count), FitSettings(batch=size), 0, epoch)
    assert sorted(order(batches)) == list(range(count))
    assert sorted(map(len, batches))[1:] == [size] * (len(batches) - 1)


def test_the_order_follows_the_seed_and_the_epoch():
    first, again, *others = (
        order(plan_epoch(studies(50), FitSettings(batch=4), seed, epoch))
        for seed, epoch in [(0, 0), (0, 0), (0, 1), (1, 0)]
    )
    assert first == again
    assert first not in others


def test_few_sentences_of_a_batch_are_padding():
    """Batches drawn at random from these studies would be 40% padding."""
    batches = plan_epoch(studies(1024), FitSettings(batch=32), 0, 0)
    lengths = np.array([[len(study.words) for study in batch] for batch in batches])
    assert 1 - lengths.mean() / lengths.max(axis=1).mean() < 0.06


def test_the_lateral_and_the_indication_are_dropped_at_their_rates():
    fit = FitSettings(drop_lateral=0.2, drop_indication=0.5)
    shown = [study for batch in plan_epoch(studies(2000), fit, 0, 0) for study in batch]
    assert np.mean([study.views == ["frontal"] for study in shown]) == pytest.approx(0.2, abs=0.03)
    assert np.mean([not study.indication for study in shown]) == pytest.approx(0.5, abs=0.03)
    assert all(study.images[0] == f"f{study.reference}" for study in shown)


def test_rebalancing_keeps_the_mean_weight_at_one():
    weighted = rebalanced(studies(4), np.array([True, False, False, False]), 5)
    assert [study.weight for study in weighted] == [2.5, 0.5, 0.5, 0.5]


def test_processes_share_out_a_batch_and_a_spare_one_counts_for_nothing(tmp_path):
    store = ArrayStore(tmp_path, "features", (1, 1), np.float16)
    store.append(["f0", "l0", "f1", "l1"], np.arange(1, 5).reshape(4, 1, 1))
    first, second = studies(2)
    batch = [first.without_lateral(), second]
    assert Batches([batch], store)[0].inputs.features.flatten(1).tolist() == [[1, 0], [3, 4]]
    parts = [Batches([batch], store, rank, 3)[0] for rank in range(3)]
    assert [(part.references, part.share) for part in parts] == [(["0"], 0.5), (["1"], 0.5), (["0"], 0)]
