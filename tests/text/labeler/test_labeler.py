import pytest
from hypothesis import given
from hypothesis import strategies as st

from cxreport.text.findings import ABNORMAL, FINDINGS, OTHER_FINDINGS, Status
from cxreport.text.labeler import blanket_negatives, label, mentions, positives
from cxreport.text.word_lists import word_table

NAMES = {
    "mediastinum": "Enlarged Cardiomediastinum",
    "heart": "Cardiomegaly",
    "opacity": "Lung Opacity",
    "lesion": "Lung Lesion",
    "effusion": "Pleural Effusion",
    "pleural": "Pleural Other",
    "device": "Support Devices",
}
SIGNS = {"+": Status.PRESENT, "-": Status.ABSENT, "?": Status.UNCERTAIN}


def cases(table):
    """Each line is a text, a bar, and all its labels: + present, - absent, ? uncertain."""
    rows = [line.strip().split(" |") for line in table.strip().splitlines()]
    labelled = [
        (text, {NAMES.get(word[1:], word[1:].title()): SIGNS[word[0]] for word in words.split()})
        for text, words in rows
    ]
    return pytest.mark.parametrize(("text", "expected"), labelled, ids=[text for text, _ in rows])


def findings(text):
    return {finding: status for finding, status in label(text).items() if finding != "No Finding"}


@cases("""
    No consolidation, pleural effusion, or pneumothorax. | -consolidation -effusion -pneumothorax
    No focal consolidation, large effusion, pneumothorax. | -consolidation -effusion -pneumothorax
    No pneumothorax, small left effusion. | -pneumothorax +effusion
    no pneumothorax small left effusion | -pneumothorax +effusion
    Small effusion, pneumothorax negative. | +effusion -pneumothorax
    Pneumothorax - negative, effusion present. | -pneumothorax +effusion
    The nodule was PET negative. | +lesion
    stable cardiomegaly negative chest | +heart
    No pneumothorax, new left effusion. | -pneumothorax +effusion
    No pneumothorax and the effusion is unchanged. | -pneumothorax +effusion
    No pneumothorax, ET tube in place. | -pneumothorax +device
    No effusion, heart enlarged. | -effusion +heart
    No pneumothorax is seen, and atelectasis is present. | -pneumothorax +atelectasis
    No effusion but there is consolidation. | -effusion +consolidation
    Cardiomegaly without pulmonary edema. | +heart -edema
    No pneumothorax following chest tube insertion. | -pneumothorax +device
    No opacity is seen to suggest pneumonia. | -opacity -pneumonia
    Neither effusion nor pneumothorax. | -effusion -pneumothorax
    Edema, consolidation and effusion are not seen. | -edema -consolidation -effusion
    Small effusion, pneumothorax is not seen. | +effusion -pneumothorax
    Left effusion, and the diaphragm is not seen. | +effusion
    The lungs are not well expanded, with basal atelectasis. | +atelectasis
    I do not see a fracture or pneumothorax. | -fracture -pneumothorax
    The lungs are free from consolidation. | -consolidation
    The film fails to show a pneumothorax. | -pneumothorax
    It doesn't show edema, and there isn't any effusion. | -edema -effusion
    A pneumothorax isn't seen. | -pneumothorax
    No acute, displaced rib fracture. | -fracture
    No XXXX of a pleural XXXX or pneumothorax. | -pneumothorax
    No nodule over 1.5 cm or effusion. | -lesion -effusion
    No pericardial effusion or pneumothorax. | -pneumothorax
""")
def test_a_negation_reaches_to_the_end_of_its_list_and_no_further(text, expected):
    assert findings(text) == expected


@cases("""
    Possible small effusion. | ?effusion
    Basal opacity may represent atelectasis, aspiration or pneumonia. | +opacity ?atelectasis ?pneumonia
    Atelectasis versus pneumonia. | ?atelectasis ?pneumonia
    Atelectasis vs. pneumonia. | ?atelectasis ?pneumonia
    Mild edema, pneumonia cannot be excluded. | +edema ?pneumonia
    Cannot rule out a small pneumothorax. | ?pneumothorax
    Pneumonia would be difficult to exclude. | ?pneumonia
    Pneumonia is not excluded. | ?pneumonia
    Right basal shadowing ?consolidation | +opacity ?consolidation
    Opacity consistent with pneumonia. | +opacity +pneumonia
    Probable effusion, cardiomegaly. | ?effusion +heart
    No effusion, possible pneumonia. | -effusion ?pneumonia
    Borderline heart size. | ?heart
""")
def test_a_hedge_makes_a_finding_uncertain(text, expected):
    assert findings(text) == expected


@cases("""
    The effusion has resolved. | -effusion
    Edema, atelectasis, and costophrenic blunting have cleared. | -edema -atelectasis
    Resolved pneumonia. | -pneumonia
    Left effusion, now resolved. | -effusion
    Interval resolution of the edema with residual atelectasis. | -edema +atelectasis
    The effusion has nearly resolved. | +effusion
    The effusion has not resolved. | +effusion
    The effusion isn't resolved. | +effusion
    Most of the effusion is gone. | +effusion
    There is a mass negative on PET. | +lesion
    Partial resolution of the consolidation. | +consolidation
    No change in the left effusion. | +effusion
    No significant XXXX change in cardiomegaly or edema. | +heart +edema
    No increase in the pneumothorax. | +pneumothorax
    Stable cardiomegaly. | +heart
    A nodule, not seen on the prior film. | +lesion
    The pneumothorax is no longer visible. | -pneumothorax
    The ET tube and the NG tube have been removed. | -device
    ET tube in place, NG tube removed. | +device
    No pneumothorax after chest tube removal. | -pneumothorax -device
    Removal of the drain with a small pneumothorax. | -device +pneumothorax
""")
def test_change_over_time_leaves_what_is_there_now(text, expected):
    assert findings(text) == expected


@cases("""
    The heart is mildly enlarged. | +heart
    Enlargement of the cardiac silhouette. | +heart
    The heart is not enlarged. | -heart
    The heart isn't enlarged. | -heart
    Heart size is at the upper limit of normal. | -heart
    Heart size and mediastinal contours are normal. | -heart -mediastinum
    Normal heart size and mediastinal contours. | -heart -mediastinum
    Enlarged heart, mediastinum normal. | +heart -mediastinum
    heart size normal mediastinum widened | -heart +mediastinum
    Heart size is stable, mildly enlarged. | +heart
    Normal heart size with enlarged pulmonary arteries. | -heart
    The heart is hidden behind a large effusion. | +effusion
    Large hiatal hernia behind the heart. |
""")
def test_a_structure_takes_the_quality_that_is_said_of_it(text, expected):
    assert findings(text) == expected


@cases("""
    Evaluate for pneumonia. |
    Rule out pneumothorax. |
    History of lung cancer. |
    INDICATION: fever, possible pneumonia. |
    If there is concern for fracture, obtain rib views. |
    Evaluation of the bases shows atelectasis. | +atelectasis
    Overlapping ribs could hide a nodule. |
    Subtle fractures may not be visible. |
    Small pericardial effusion. |
    Soft tissue edema. |
    Edema of the left chest wall. |
    Soft-tissue mass in the neck. |
    Mass effect on the trachea. |
    Fractured sternotomy wire. |
    Calcified granuloma from old granulomatous infection. |
    Overlying ECG leads. |
""")
def test_questions_history_and_lookalikes_are_not_findings(text, expected):
    assert findings(text) == expected


@cases("""
    PULMONARY OEDEMA. NO PNEUMOTHORAX. | +edema -pneumothorax
    Left lower lobe collapse. NGT in situ. | +atelectasis +device
    Rt IJ line, no ptx | +device -pneumothorax
    Its tip lies in the SVC. | +device
    Right hydropneumothorax. | +pneumothorax +effusion
    Pneumothorax: none. Effusion: small. | -pneumothorax +effusion
    Pneumothorax: No. Cardiomegaly: no change. | -pneumothorax +heart
    Pleural effusion: No pleural effusion. | -effusion
    Lines and tubes: None. | -device
    Biapical pleural thickening. | +pleural
""")
def test_other_hospitals_styles_are_read(text, expected):
    assert findings(text) == expected


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("No pneumothorax\nCardiomegaly", 1),
        ("NO PNEUMOTHORAX\r\nCARDIOMEGALY", 1),
        ("- no pneumothorax\n- cardiomegaly", 1),
        ("Pneumothorax: no\nCardiomegaly: yes", 1),
        ("There is no definite\n cardiomegaly.", 0),
        ("NO EVIDENCE OF\nCARDIOMEGALY", 0),
    ],
)
def test_a_line_break_ends_a_statement_unless_the_line_is_wrapped(text, status):
    assert label(text)["Cardiomegaly"] == status


@pytest.mark.parametrize(
    "text", ["The mediastinum is stable.", "Heart size unchanged.", "Lungs are clear.", "Normal exam."]
)
def test_a_report_that_names_no_abnormality_is_no_finding(text):
    assert label(text) == {"No Finding": 1}


def test_no_finding_allows_devices_and_other_findings_but_not_doubt():
    assert "No Finding" in label("Pacemaker. Scoliosis.")
    assert "No Finding" not in label("Possible pneumonia.")


@pytest.mark.parametrize(
    "text",
    [
        "",
        " \n",
        "XXXX.",
        "Kein Erguss, Herz vergrößert.",
        "Derrame pleural derecho.",
        "Gros épanchement. Coeur normal.",
    ],
)
def test_a_text_that_is_not_understood_does_not_read_as_normal(text):
    assert label(text) == {}


def test_present_on_one_side_outranks_absent_on_the_other():
    assert label("Left effusion. No right effusion.") == {"Pleural Effusion": 1}


@pytest.mark.parametrize(
    ("text", "sides"),
    [
        ("Left-sided effusion.", ["left"]),
        ("Opacity at the right base and left effusion.", ["right", "left"]),
        ("Small right and large left effusions.", ["bilateral"]),
        ("Bibasilar atelectasis.", ["bilateral"]),
        ("Left PICC ends in the right atrium.", ["left"]),
        ("Left effusion with cardiomegaly. Nodule.", ["left", None, None]),
        ("Left effusion without pneumothorax.", ["left", None]),
        ("The right hemidiaphragm is elevated.", ["right"]),
    ],
)
def test_a_mention_has_its_side(text, sides):
    assert [mention.side for mention in mentions(text)] == sides


def test_a_span_is_the_findings_own_words():
    text = "İİ. No large Pleural Effusion.\nThe heart is enlarged today."
    assert [text[m.start : m.end] for m in mentions(text)] == ["Pleural Effusion", "heart is enlarged"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Hyperinflated lungs.", ["Hyperinflation"]),
        ("Subcutaneous emphysema.", ["Subcutaneous Emphysema"]),
        ("Lung volumes are low.", ["Low Lung Volumes"]),
        ("A calcified nodule.", ["Granuloma"]),
        ("Spondylosis and dextroscoliosis.", ["Degenerative Change", "Scoliosis"]),
        ("The aorta is unfolded and calcified.", ["Tortuous Aorta", "Calcified Aorta"]),
        ("Hiatus hernia. Previous sternotomy.", ["Hiatal Hernia", "Surgical Change"]),
    ],
)
def test_other_findings_are_mentioned_and_change_no_label(text, expected):
    assert [(m.finding, m.status) for m in mentions(text)] == [(finding, 1) for finding in expected]
    assert label(text) == {"No Finding": 1}


@pytest.mark.parametrize(
    ("text", "denied", "spared"),
    [
        ("The lungs are clear.", "Consolidation", "Cardiomegaly"),
        ("No acute cardiopulmonary disease.", "Pneumothorax", "Fracture"),
        ("No active disease.", "Pneumonia", "Granuloma"),
        ("Bones are intact.", "Fracture", "Edema"),
        ("No acute osseous abnormality.", "Fracture", "Degenerative Change"),
        ("Pleural spaces are clear.", "Pleural Effusion", "Lung Opacity"),
    ],
)
def test_a_blanket_negative_denies_a_set_and_changes_no_label(text, denied, spared):
    (blanket,) = blanket_negatives(text)
    assert denied in blanket.findings
    assert spared not in blanket.findings
    assert label(text) == {"No Finding": 1}


@pytest.mark.parametrize(
    "text", ["Lungs are otherwise clear.", "Lungs are not clear.", "Upper lungs are clear."]
)
def test_a_partial_statement_is_no_blanket(text):
    assert blanket_negatives(text) == []


def test_a_blanket_negative_keeps_to_its_side():
    assert [blanket.side for blanket in blanket_negatives("The left lung is clear.")] == ["left"]


def test_positives_follow_the_policy_for_doubt():
    column = FINDINGS.index("Pneumonia")
    texts = ["Pneumonia.", "Possible pneumonia.", "No pneumonia."]
    assert positives(texts)[:, column].tolist() == [True, True, False]
    assert positives(texts, uncertain=False)[:, column].tolist() == [True, False, False]
    assert positives([]).shape == (0, 14)


def test_the_word_lists_name_only_known_findings_structures_and_qualities():
    anatomy, meanings = word_table("labeler/anatomy"), word_table("labeler/meanings")
    named = set(word_table("labeler/findings")["finding"]) - {"unlisted", *meanings["compound"]}
    for structure, meaning in meanings["structure"].items():
        assert structure in anatomy["structure"]
        when = meaning.pop("when", {})
        assert when.keys() <= anatomy["quality"].keys()
        named.update(when.values(), *meaning.values())
    assert named == {*ABNORMAL, *OTHER_FINDINGS}


WORDS = (
    "no not left effusion heart normal enlarged , . : ? and or with resolved possible is change lungs clear"
)
reports = st.lists(st.sampled_from(WORDS.split()), max_size=25).map(" ".join)


@given(reports | st.text())
def test_spans_lie_within_any_text(text):
    for said in mentions(text) + blanket_negatives(text):
        assert 0 <= said.start < said.end <= len(text)


@given(reports)
def test_capitals_change_nothing(text):
    assert mentions(text.upper()) == mentions(text)


@given(reports, reports)
def test_a_sentence_does_not_change_the_one_before(first, second):
    earlier = [mention for mention in mentions(f"{first} . {second}") if mention.end <= len(first)]
    assert earlier == mentions(first)
