import pytest

from cxreport.text.comparisons import compares


@pytest.mark.parametrize(
    "sentence",
    [
        "Stable cardiomegaly.",
        "THE MEDIASTINUM IS UNCHANGED.",
        "a nodule is again seen .",
        "Interval removal of the drain.",
        "No new opacity.",
        "The effusion has increased.",
        "The effusion is slightly increased.",
        "Opacity increased in size.",
        "Persistent atelectasis.",
        "Compared to prior, the lungs are better aerated.",
        "No significant change.",
        "As on the previous chest X-ray.",
        "The lungs remain clear.",
    ],
)
def test_a_reference_to_an_earlier_study_is_found(sentence):
    assert compares(sentence)


@pytest.mark.parametrize(
    "sentence",
    [
        "Increased opacity at the left base.",
        "Interstitial markings are increased.",
        "Prior granulomatous disease.",
        "Scarring from prior granulomatous disease.",
        "Degenerative change of the spine.",
        "No degenerative changes.",
        "Previous sternotomy.",
        "The left hilum is dense compared to the right.",
        "No prior study is available for comparison.",
        "Short-interval follow-up is advised to ensure resolution.",
        "",
    ],
)
def test_history_description_and_advice_are_not_comparisons(sentence):
    assert not compares(sentence)
