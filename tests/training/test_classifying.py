"""The classifier, fitted on features in which each finding has a known signal, or none."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from cxreport.data.store import ArrayStore
from cxreport.models.classifier import KNOWN, Classifier
from cxreport.training import calibrating
from cxreport.training.calibrating import Scored, calibrate
from cxreport.training.probing import Examples, fit_probe, labels_of
from cxreport.training.settings import ClassifySettings

BOTH = ["frontal", "lateral"]


def made_up(count, seed):
    """Four regions of six channels. The patient's right is the first column."""
    random = np.random.default_rng(seed)
    features, reports = random.normal(size=(count, 2, 4, 6)).astype(np.float16), []
    for images in features:
        sentences = []
        if random.random() < 0.25:
            images[0, :, 0] += 0.8
            sentences.append("There is cardiomegaly.")
        if random.random() < 0.25:
            side = random.integers(2)
            images[0, 2 + side, 1] += 7
            sentences.append(f"There is a {['right', 'left'][side]} pleural effusion.")
        if random.random() < 0.2:
            images[1, :, 2] += 3
            sentences.append("There is a hiatal hernia.")
        if random.random() < 0.15:
            sentences.append("There is a pneumothorax.")  # which leaves no trace
        if random.random() < 0.015:
            images[0, :, 3] += 9
            sentences.append("There is a rib fracture.")  # plain to see, but rare
        reports.append(" ".join(sentences))
    return features, np.stack([labels_of(report) for report in reports])


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    folder, count = tmp_path_factory.mktemp("classifier"), 700
    features, labels = made_up(count, seed=0)
    keys = [[f"{study} {view}" for view in BOTH] for study in range(count)]
    store = ArrayStore(folder, "made up", (4, 6), np.float16)
    store.append([key for pair in keys for key in pair], features.reshape(-1, 4, 6))
    probe, scores = fit_probe(Examples(keys, [BOTH] * count, labels, np.arange(count) % 5), store)
    calibration, _ = calibrate(
        Scored(scores, labels, np.arange(count), np.ones(count, bool)), ClassifySettings()
    )
    Classifier(probe, calibration).save(folder / "classifier")
    return Classifier.load(folder / "classifier")


@pytest.fixture(scope="module")
def unseen(fitted):
    features, labels = made_up(500, seed=1)
    return features, labels, [fitted.assess(images, BOTH) for images in features]


def test_only_what_was_shown_to_be_detected_is_assessed(fitted, unseen):
    features, _, assessments = unseen
    assert set(assessments[0].decisions) == {"Cardiomegaly", "Pleural Effusion", "Hiatal Hernia"}
    assert set(fitted.assess(features[0, :1], ["frontal"]).decisions) == {"Cardiomegaly", "Pleural Effusion"}


def test_probabilities_hold_on_unseen_studies(unseen):
    _, labels, assessments = unseen
    stated = np.array([one.decisions["Cardiomegaly"].probability for one in assessments])
    true = labels[:, 0, KNOWN.index("Cardiomegaly")]
    for within in (stated < 0.1, (stated >= 0.1) & (stated < 0.5), stated >= 0.5):
        assert stated[within].mean() == pytest.approx(true[within].mean(), abs=0.1)
    abnormal = true | labels[:, 0, KNOWN.index("Pleural Effusion")]
    assert np.mean([one.abnormal_probability for one in assessments]) == pytest.approx(
        abnormal.mean(), abs=0.06
    )


def test_a_side_is_named_only_where_it_was_learnt_and_is_then_right(unseen):
    _, labels, assessments = unseen
    named = [
        (one.decisions["Pleural Effusion"].side == "left") == left
        for one, (there, left, _) in zip(
            assessments, labels[:, :, KNOWN.index("Pleural Effusion")], strict=True
        )
        if there and one.decisions["Pleural Effusion"].side
    ]
    assert len(named) > 90 and np.mean(named) > 0.98
    assert {one.decisions["Cardiomegaly"].side for one in assessments} == {None}


def test_the_heat_map_peaks_where_the_finding_is(fitted):
    features = np.zeros((2, 4, 6), np.float16)
    features[1, 3, 1] = 7
    evidence = fitted.evidence(features, ["lateral", "frontal"], [("Pleural Effusion", True)])
    assert divmod(evidence.argmax().item(), 4) == (1, 3)


@given(st.integers(0, 1000))
def test_the_auroc_is_scikit_learns(seed):
    random = np.random.default_rng(seed)
    labels = np.arange(30) < 12
    scores = random.normal(labels)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(calibrating, "_RESAMPLES", 20)
        record = calibrating._competence(scores, labels, np.arange(30))
    assert record.auroc == pytest.approx(roc_auc_score(labels, scores), abs=6e-4)


def test_copies_of_one_patient_do_not_narrow_the_interval():
    labels = np.arange(60) < 25
    scores = np.random.default_rng(0).normal(labels)
    once = calibrating._competence(scores, labels, np.arange(60))
    copied = calibrating._competence(*(np.tile(column, 9) for column in (scores, labels, np.arange(60))))
    assert copied.lower_bound == once.lower_bound


def test_where_most_studies_are_abnormal_a_likely_finding_is_still_not_denied():
    random, count, effusion = np.random.default_rng(0), 600, KNOWN.index("Pleural Effusion")
    labels, scores = np.zeros((count, 3, len(KNOWN)), bool), np.zeros((count, 2, 3, len(KNOWN)))
    labels[:, 0, effusion] = random.random(count) < 0.75
    scores[:, 0, 0, effusion] = random.normal(labels[:, 0, effusion])
    scored = Scored(scores, labels, np.arange(count), np.zeros(count, bool))
    calibration, _ = calibrate(scored, ClassifySettings())
    decisions = [calibration.assess(one, False).decisions["Pleural Effusion"] for one in scores]
    assert max(one.probability for one in decisions if not one.present) <= 0.5
