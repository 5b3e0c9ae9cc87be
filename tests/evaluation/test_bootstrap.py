import numpy as np
import pytest

from cxreport.evaluation.bootstrap import Resampling, Tally, estimates

VALUES = np.random.default_rng(0).normal(size=400)


def mean(values, patients, **options):
    return estimates(Resampling(patients).samples(Tally.means(mean=values), **options)).get("mean")


def test_the_interval_of_a_mean_is_the_textbook_one():
    estimate = mean(VALUES, list(map(str, range(400))))
    assert estimate.value == pytest.approx(VALUES.mean())
    assert estimate.high - estimate.low == pytest.approx(2 * 1.96 * VALUES.std() / 20, rel=0.1)


def test_more_studies_of_the_same_patients_do_not_narrow_the_interval():
    patients = list(map(str, range(400)))
    once, often = mean(VALUES, patients), mean(np.tile(VALUES, 12), patients * 12)
    assert (often.low, often.high) == pytest.approx((once.low, once.high))


def test_the_interval_does_not_depend_on_the_pseudonyms():
    assert mean(VALUES[:4], list("abcd")) == mean(VALUES[:4], list("zxyw"))


def test_a_subgroup_counts_its_own_defined_values_only():
    values = [1, 3, np.nan, 50]
    assert mean(values, list("abcd"), within=np.array([True, True, True, False])).value == 2
    assert mean(values, list("abcd"), within=np.array([False, False, True, False])) is None
