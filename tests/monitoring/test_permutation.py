import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import fisher_exact

from cxreport.monitoring.permutation import corrected, one_sided, surprises

ANSWERS = st.lists(st.booleans(), min_size=1, max_size=30).map(np.array)


@given(ANSWERS, ANSWERS)
def test_p_values_are_those_of_scipys_exact_test(window, reference):
    table = [[window.sum(), (~window).sum()], [reference.sum(), (~reference).sum()]]
    more, fewer = (fisher_exact(table, side).pvalue for side in ("greater", "less"))
    assert one_sided(window, reference, rising=True) == pytest.approx(more)
    assert one_sided(window, reference, rising=False) == pytest.approx(fewer)
    [surprise], _ = surprises(np.concatenate([reference, window])[:, None], len(window), 1, seed=0)
    assert np.exp(-surprise) == pytest.approx(min(more, fewer))


def test_many_questions_about_unchanged_studies_alarm_at_the_nominal_rate():
    rng = np.random.default_rng(0)
    tables = rng.random((400, 120, 40)) < np.linspace(0.02, 0.5, 40)
    alarms = [corrected(*surprises(table, 40, 199, seed=0)).min() <= 0.1 for table in tables]
    assert 0.05 < np.mean(alarms) < 0.15


def test_a_question_that_is_asked_many_times_costs_no_power():
    once = (np.arange(100) % 10 == 0) | (np.arange(100) > 92)
    alone, repeated = (corrected(*surprises(np.tile(once, (n, 1)).T, 30, 999, seed=0))[0] for n in (1, 50))
    assert alone == repeated < 0.05
