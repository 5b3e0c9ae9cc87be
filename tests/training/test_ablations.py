import pytest

from cxreport import params
from cxreport.evaluation.bootstrap import Estimate
from cxreport.training.ablations import EXPERIMENTS, over_seeds


def test_each_row_of_the_ablation_adds_one_part():
    rows = {}
    start = params.overlay(params.Params(), {"models": {"orthogonal": {"pretraining_epochs": 7}}})
    for experiment in EXPERIMENTS:
        own = params.overlay(start, experiment.changes(start.models, seed=0)).models.orthogonal
        parts = own.content_selection, own.topical_continuity, own.orthogonal_states, own.pretraining_epochs
        rows[experiment.rows["orthogonal"]] = parts
    assert rows == {
        "Img+IC": (True, False, False, 0),
        "Img+IC+TC": (True, True, False, 0),
        "Img+IC+TC+O": (True, True, True, 0),
        "Img+IC+TC+O+PT": (True, True, True, 7),
    }


def test_one_seed_keeps_its_own_interval():
    [combined] = over_seeds([{"bleu_4": Estimate(value=0.2, low=0.1, high=0.4)}]).values()
    assert (combined.value, combined.low, combined.high) == pytest.approx((0.2, 0.1, 0.4))


def test_seeds_that_disagree_widen_the_interval():
    """Their standard error is .02 / sqrt(3), and t with two degrees of freedom is 4.303: .0497 a side."""
    runs = [
        {"bleu_4": Estimate(value=value, low=value - 0.05, high=value + 0.05)} for value in (0.28, 0.3, 0.32)
    ]
    [combined] = over_seeds(runs).values()
    assert (combined.value, combined.low, combined.high) == pytest.approx((0.3, 0.2295, 0.3705), abs=1e-4)
