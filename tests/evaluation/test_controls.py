import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from pycocoevalcap.bleu.bleu import Bleu

from cxreport.evaluation import controls


def test_the_constant_is_the_one_that_trying_every_report_finds():
    random = np.random.default_rng(3)
    reports = [" ".join(random.choice(list("abc"), random.integers(4, 14))) for _ in range(25)]
    references = {row: [report] for row, report in enumerate(reports)}

    def bleu_4(constant):
        return Bleu().compute_score(references, {r: [constant] for r in references})[0][3]

    assert controls.constants(reports, "as-is", True)["constant"] == max(reports, key=bleu_4)


def test_the_clinical_constant_names_the_common_findings_and_not_the_rare():
    normal, common = "The lungs are clear on both sides.", "Cardiomegaly. Pleural effusion."
    reports = (
        [normal] * 20
        + ["Cardiomegaly."] * 6
        + ["Pleural effusion."] * 5
        + [common, common + " Rib fracture."]
    )
    assert controls.constants(reports, "plain", True) == {"constant": normal, "constant_clinical": common}


def test_retrieval_finds_the_image_that_differs_from_the_mean_in_the_same_way():
    training = np.float32([[101, 100], [100, 101], [99, 99]])
    assert controls.nearest(training, np.float32([[100, 109], [90, 91], [105, 100]])).tolist() == [1, 2, 0]


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.integers(2, 40))
def test_a_shuffle_uses_every_study_once_and_leaves_none_its_own_images(studies):
    for donors in controls.shuffles(studies, 20):
        assert sorted(donors) == list(range(studies))
        assert not (donors == np.arange(studies)).any()
