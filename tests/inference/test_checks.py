import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cxreport.inference.checks import check, not_assessed_line
from cxreport.inference.draft import report_text
from cxreport.text.claims import Decision
from cxreport.text.comparisons import compares
from cxreport.text.findings import ABNORMAL, OTHER_FINDINGS, Status
from cxreport.text.labeler import blanket_negatives, mentions
from cxreport.text.sentences import split_sentences

ABSENT = Decision(False, 0.1)
USUAL = dict.fromkeys(["Cardiomegaly", "Lung Opacity", "Atelectasis", "Pleural Effusion"], ABSENT)
OPACITIES = {"Consolidation", "Pneumonia", "Atelectasis", "Lung Lesion", "Edema"}
EVERYTHING = dict.fromkeys(ABNORMAL, ABSENT)


def checked(findings, impression="", decisions=USUAL, views=("frontal",)):
    sections = {"findings": findings, "impression": impression}
    raw = [(name, sentence) for name, text in sections.items() for sentence in split_sentences(text)]
    return check(raw, decisions, views)


def served(*arguments, **keywords):
    return report_text(checked(*arguments, **keywords).sentences)


def test_a_normal_report_is_narrowed_to_what_was_assessed():
    result = checked(
        "Heart size is normal. The lungs are clear. No effusion or pneumothorax. The ribs are intact.",
        "No acute disease.",
    )
    assert [(s.text, s.source) for s in result.sentences] == [
        ("Heart size is normal.", 0),
        ("No atelectasis or pleural effusion.", None),
        ("No cardiomegaly, atelectasis or pleural effusion; other disease is not excluded.", None),
    ]
    assert (result.withheld, result.reworded) == (1, 3)
    assert result.not_assessed == [finding for finding in ABNORMAL if finding not in USUAL]


def test_blankets_stand_when_all_that_they_deny_was_assessed():
    report = served("The lungs are clear.", "No acute disease.", EVERYTHING)
    assert report.startswith("FINDINGS: The lungs are clear.")
    assert report.endswith("IMPRESSION: No acute disease.")


def test_a_finding_that_the_text_denied_is_stated_in_both_sections():
    decisions = {"Cardiomegaly": Decision(True, 0.9), "Pleural Effusion": ABSENT}
    assert served("No effusion. The heart is normal.", "No acute disease.", decisions) == (
        "FINDINGS: No effusion. The heart is enlarged.\nIMPRESSION: Cardiomegaly."
    )


def test_a_doubtful_finding_is_hedged_and_takes_the_decided_side():
    decisions = {"Pleural Effusion": Decision(True, 0.3, "left")}
    assert served("There is a right effusion.", "Right effusion.", decisions) == (
        "FINDINGS: There may be a left pleural effusion.\nIMPRESSION: Possible left pleural effusion."
    )


def test_an_impression_leads_with_what_is_not_in_doubt():
    decisions = {
        "Cardiomegaly": Decision(True, 0.3),
        "Atelectasis": Decision(True, 0.4),
        "Pleural Effusion": Decision(True, 0.9),
    }
    assert served("", "Possible cardiomegaly. Possible atelectasis. Effusion.", decisions).endswith(
        "IMPRESSION: Effusion. Possible cardiomegaly. Possible atelectasis."
    )


@pytest.mark.parametrize(
    "sentence", ["There is a left effusion.", "A large effusion is seen.", "Stable effusion."]
)
def test_detail_that_was_not_decided_is_taken_out(sentence):
    decisions = {"Pleural Effusion": Decision(True, 0.8)}
    assert served(sentence, "", decisions) == "FINDINGS: There is a pleural effusion."


def test_opacity_is_denied_only_if_a_mass_and_a_consolidation_would_have_been_seen():
    assert "opacity" not in served("No lung opacity.")
    assert "No lung opacity." in served("No lung opacity.", "", EVERYTHING)


def test_opacity_is_not_denied_beside_atelectasis():
    decisions = USUAL | {"Atelectasis": Decision(True, 0.6)}
    assert served("No focal opacity or effusion.", "", decisions) == (
        "FINDINGS: There is atelectasis. No pleural effusion. The heart size is normal."
    )


def test_of_two_opposite_findings_the_likelier_is_stated():
    decisions = {"Hyperinflation": Decision(True, 0.3), "Low Lung Volumes": Decision(True, 0.6)}
    assert served("The lungs are hyperinflated.", "", decisions) == "FINDINGS: Lung volumes are low."


def test_an_impression_does_not_pass_over_a_finding_outside_the_thirteen():
    decisions = {"Hyperinflation": Decision(True, 0.7), "Pleural Effusion": ABSENT}
    assert served("No effusion.", "Normal chest.", decisions).endswith(
        "IMPRESSION: Hyperinflation. No pleural effusion; other disease is not excluded."
    )


@given(st.lists(st.sampled_from([name for name in ABNORMAL if name != "Lung Opacity"]), min_size=1))
def test_an_impression_with_no_positive_denies_by_name_just_what_was_assessed(assessed):
    decisions = dict.fromkeys([*assessed, "Scoliosis"], ABSENT)
    *_, summary = checked("", "Normal chest.", decisions).sentences
    assert {(one.finding, one.status) for one in mentions(summary.text)} == {
        (finding, Status.ABSENT) for finding in assessed
    }
    assert not blanket_negatives(summary.text)
    assert summary.confidence == pytest.approx(0.9 ** len(set(assessed)))


def test_a_lateral_view_is_named_only_if_it_was_sent():
    sentence = "Frontal and lateral views show no effusion."
    decisions = {"Pleural Effusion": ABSENT}
    assert served(sentence, "", decisions, ["frontal", "lateral"]) == f"FINDINGS: {sentence}"
    assert served(sentence, "", decisions, ["frontal"]) == "FINDINGS: No pleural effusion."


def test_a_text_with_nothing_to_keep_gives_the_decisions_in_plain_words():
    assert served("The trachea is central.") == (
        "FINDINGS: The heart size is normal. No atelectasis or pleural effusion."
    )


def test_short_denials_in_a_row_become_one_sentence():
    result = checked("There is no effusion. The lungs are clear. The heart is normal.")
    assert [one.text for one in result.sentences] == [
        "No atelectasis or pleural effusion.",
        "The heart is normal.",
    ]
    assert result.sentences[0].confidence == pytest.approx(0.81)
    assert (result.withheld, result.reworded) == (0, 2)


def test_with_none_of_the_thirteen_assessed_no_impression_reassures():
    assert served("The heart is normal.", "No acute disease.", {"Scoliosis": ABSENT}) == ""


def test_with_nothing_assessed_nothing_is_said():
    result = checked("The heart is normal.", "No acute disease.", {})
    assert (result.sentences, result.withheld, result.not_assessed) == ([], 2, list(ABNORMAL))


def test_confidence_is_the_chance_that_every_claim_holds():
    decisions = {"Cardiomegaly": Decision(True, 0.8), "Edema": Decision(False, 0.25)}
    [sentence] = checked("Cardiomegaly without edema.", "", decisions).sentences
    assert sentence.claims == (("Cardiomegaly", True), ("Edema", False))
    assert sentence.confidence == pytest.approx(0.6)


def test_the_last_line_names_what_was_not_assessed():
    assert not_assessed_line(["Pneumothorax", "Fracture"]) == (
        "Not assessed: this draft does not evaluate for pneumothorax, fracture "
        "or anything else that it does not name."
    )


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(ABNORMAL), unique=True))
def test_the_labeler_reads_no_claim_in_the_last_line(findings):
    line = not_assessed_line(findings)
    assert line.startswith("Not assessed:")
    assert not mentions(line)
    assert not blanket_negatives(line)


_NAMES = st.sampled_from(
    [
        *("cardiomegaly", "opacity", "left effusion", "right pleural effusion", "effusion", "atelectasis"),
        *("consolidation", "pneumothorax", "edema", "granuloma", "tortuous aorta", "low lung volumes"),
        *("small effusion", "lobe opacity", "3 cm nodule", "XXXX atelectasis", "stable edema", "dislocation"),
    ]
)
_FORMS = st.sampled_from(
    [
        *("There is {}.", "{}.", "No {}.", "No {} or {}.", "Possible {}.", "{} and {}.", "{} without {}."),
        *(
            "There is no {}, {} is seen.",
            "No {} or.",
            "{}, discussed with Dr ___.",
            "{} on the lateral view.",
        ),
        *("The heart is normal.", "The lungs are clear.", "The lungs are otherwise clear.", "Normal chest."),
        *("No acute disease.", "The heart and mediastinum are normal, no {}.", "The left lung is clear."),
    ]
)
_TEXT = st.lists(st.builds(str.format, _FORMS, _NAMES, _NAMES), max_size=5)
_DECISION = st.just(ABSENT) | st.builds(
    Decision,
    st.just(True),
    st.sampled_from([0.3, 0.8]),
    st.sampled_from([None, "left", "right", "bilateral"]),
)
_DECISIONS = st.builds(
    dict.__or__,
    st.sampled_from([{}, USUAL, EVERYTHING]),
    st.dictionaries(st.sampled_from(ABNORMAL + OTHER_FINDINGS[1:]), _DECISION, max_size=6),
)
_UNBACKED = re.compile(r"small|lobe|\d|XXXX|___|discussed|dislocation|\blateral|otherwise|\bor\.")


@settings(derandomize=True, deadline=None, max_examples=300)
@given(_TEXT, _TEXT, _DECISIONS)
def test_read_back_by_the_labeler_a_served_draft_breaks_no_rule(findings, impression, decisions):
    raw = [("findings", text) for text in findings] + [("impression", text) for text in impression]
    result = check(raw, decisions, ["frontal"])
    present = {finding for finding, decision in decisions.items() if decision.present}
    stated = {"findings": set(), "impression": set()}
    said = {"findings": set(), "impression": set()}
    for sentence in result.sentences:
        assert not compares(sentence.text)
        assert not _UNBACKED.search(sentence.text)
        assert sentence.source is None or raw[sentence.source] == (sentence.section, sentence.text)
        asserted = [m for m in mentions(sentence.text) if m.status is not Status.ABSENT]
        denied = {m.finding for m in mentions(sentence.text) if m.status is Status.ABSENT}
        denied = denied.union(*(blanket.findings for blanket in blanket_negatives(sentence.text)))
        assert denied <= decisions.keys() - present
        assert "Lung Opacity" not in denied or not present & {"Atelectasis", "Consolidation"}
        for mention in asserted:
            decision = decisions[mention.finding]
            assert decision.present
            assert mention.side in (None, decision.side)
            assert (mention.status is Status.UNCERTAIN) == (decision.probability < 0.5)
        named = {mention.finding for mention in asserted}
        assert said[sentence.section].isdisjoint(named | denied)
        said[sentence.section] |= named | denied
        stated[sentence.section] |= named
    assert stated["findings"] == present
    undeniable = set() if decisions.keys() >= OPACITIES else {"Lung Opacity"}
    assert present or said["findings"] >= decisions.keys() & set(ABNORMAL) - undeniable
    assert not (said["findings"] | said["impression"]) & undeniable - present
    if impression:
        assert stated["impression"] >= present & set(ABNORMAL)
    else:
        assert all(sentence.section == "findings" for sentence in result.sentences)
