import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cxreport.models.contract import FINDINGS, IMPRESSION
from cxreport.models.grounded import Grounded
from cxreport.models.settings import GroundedSettings
from cxreport.text.claims import Decision
from cxreport.text.findings import Status
from cxreport.text.labeler import mentions
from cxreport.text.vocabulary import Vocabulary
from cxreport.training.wording import Report, fit_grounded

# The last sentence of each is its impression. The first two are two sites' ways to call a chest normal.
ARCHIVE = [
    [
        "the heart is normal in size",
        "the lungs are clear",
        "there is no pleural effusion",
        "no acute disease",
    ],
    ["normal cardiac silhouette", "clear lungs", "no effusion or pneumothorax", "normal chest"],
    ["the heart is enlarged", "the lungs are clear", "there is no pleural effusion", "cardiomegaly"],
    ["the heart is normal in size", "there is a left pleural effusion", "left pleural effusion"],
    ["stable cardiomegaly", "clear lungs", "cardiomegaly"],
]
PRIVATE = ["a most singular right pleural effusion", "right pleural effusion"]
VOCABULARY = Vocabulary(" ".join(sentence for report in [*ARCHIVE, PRIVATE] for sentence in report).split())
LOOKS = np.eye(len(ARCHIVE) + 1, dtype=np.float32)


def report(patient, sentences):
    sections = [FINDINGS] * (len(sentences) - 1) + [IMPRESSION]
    words = [tuple(VOCABULARY.encode(sentence.split())) for sentence in sentences]
    return Report(patient, list(zip(sections, words, strict=True)))


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    reports = [report(f"{kind} {copy}", one) for kind, one in enumerate(ARCHIVE) for copy in range(8)]
    reports += [report("one patient, often seen", PRIVATE)] * 8
    file = tmp_path_factory.mktemp("grounded") / "weights"
    fit_grounded(reports, LOOKS.repeat(8, axis=0), VOCABULARY, GroundedSettings(penalty=0.01)).save(file)
    return Grounded.load(file)


@pytest.mark.parametrize("site", [0, 1])
def test_the_wording_follows_the_image(model, site):
    written = [text for _, text in model.write(LOOKS[site], {"Cardiomegaly": Decision(False, 0.1)})]
    assert written == [f"{sentence.capitalize()}." for sentence in ARCHIVE[site]]


def test_one_patients_sentences_and_comparisons_are_never_written(model):
    assert not [one.text for one in model.sentences if "singular" in one.text or "Stable" in one.text]


decisions = st.fixed_dictionaries(
    {
        "Cardiomegaly": st.builds(Decision, st.booleans(), st.floats(0.1, 0.9)),
        "Pleural Effusion": st.builds(
            Decision, st.booleans(), st.floats(0.1, 0.9), st.sampled_from([None, "left", "right"])
        ),
        "Atelectasis": st.builds(Decision, st.booleans(), st.floats(0.1, 0.9)),  # no report has it
    }
)


@given(decisions, st.integers(0, len(ARCHIVE)), st.none() | st.integers(0, 9))
def test_each_section_states_exactly_the_decisions_whatever_the_image(model, decisions, look, seed):
    written = model.write(LOOKS[look], decisions, seed)
    present = {(finding, one.side) for finding, one in decisions.items() if one.present}
    for section in (FINDINGS, IMPRESSION):
        said = mentions(" ".join(text for within, text in written if within == section))
        assert {(one.finding, one.side) for one in said if one.status is not Status.ABSENT} == present
        assert not {one.finding for one in said if one.status is Status.ABSENT} & dict(present).keys()
