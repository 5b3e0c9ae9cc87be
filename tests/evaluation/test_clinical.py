import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis.extra.numpy import arrays
from sklearn.metrics import precision_recall_fscore_support

from cxreport.evaluation import clinical
from cxreport.evaluation.bootstrap import Resampling
from cxreport.text.findings import ABNORMAL, FINDINGS


def scores(reference, drafted):
    samples = Resampling(["one"] * len(reference)).samples(*clinical.tallies(reference, drafted))
    return {metric: values[0] for metric, values in samples.items()}


def labels(*studies):
    return np.array([[finding in study for finding in FINDINGS] for study in studies])


@settings(max_examples=12, derandomize=True, deadline=None)
@given(arrays(bool, (2, 6, 14)))
def test_averages_match_scikit_learn(both):
    ours = scores(*both)
    abnormal = [FINDINGS.index(finding) for finding in ABNORMAL]
    for average, columns in (("micro", abnormal), ("macro", None)):
        expected = precision_recall_fscore_support(*both, labels=columns, average=average, zero_division=0)
        found = [ours[f"{average}_{metric}"] for metric in ("precision", "recall", "f1")]
        assert np.nan_to_num(found) == pytest.approx(expected[:3])
    assert clinical.micro_f1(*both) == pytest.approx(ours["micro_f1"])


def test_a_study_is_caught_only_by_a_finding_of_its_own():
    reference = labels(["No Finding"], [], ["Edema", "Fracture"], ["Edema"], ["Fracture"])
    found = scores(reference, labels(["No Finding"], ["Edema"], ["Edema"], ["Fracture"], ["No Finding"]))
    assert found["normal_left_clean"] == 1 / 2
    assert found["abnormal_caught"] == 1 / 3
    assert found["study_f1"] == pytest.approx((1 + 2 / 3) / 5)
    assert (found["Edema/precision"], found["Fracture/recall"]) == (1 / 2, 0)
    assert np.isnan(found["Pneumonia/f1"])


def test_shuffles_count_as_their_mean():
    right, silent = labels(["Edema"]), labels([])
    found = scores(right, np.stack([right, silent, silent, silent]))
    assert (found["micro_recall"], found["micro_precision"], found["abnormal_caught"]) == (0.25, 1, 0.25)
