import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cxreport.text.claims import claims_of
from cxreport.text.findings import ABNORMAL, OTHER_FINDINGS, Status
from cxreport.text.labeler import blanket_negatives, mentions
from cxreport.text.phrasing import assertion, denial, denial_groups, headline

EVERY = ABNORMAL + OTHER_FINDINGS


@pytest.mark.parametrize("finding", EVERY)
def test_the_labeler_reads_an_assertion_back_as_that_claim_alone(finding):
    for phrase in (assertion, headline):
        for side in (None, "left", "right", "bilateral"):
            for doubtful, status in ((False, Status.PRESENT), (True, Status.UNCERTAIN)):
                text = phrase(finding, side, doubtful)
                written_side = side if side and side in text.lower() else None
                assert [(m.finding, m.status, m.side) for m in mentions(text)] == [
                    (finding, status, written_side)
                ]
                assert not blanket_negatives(text)
                assert not claims_of(text).beyond


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.sets(st.sampled_from(EVERY), min_size=1))
def test_the_labeler_reads_a_list_back_as_those_denials_alone(findings):
    text = denial(findings)
    assert sorted((m.finding, m.status) for m in mentions(text)) == [
        (finding, Status.ABSENT) for finding in sorted(findings)
    ]
    assert not blanket_negatives(text)


@pytest.mark.parametrize("finding", EVERY)
def test_a_lone_denial_claims_nothing_else(finding):
    claims = claims_of(denial([finding]))
    assert (claims.pairs, claims.beyond) == (((finding, False),), False)


def test_sentences_agree_in_number_and_give_the_side():
    assert assertion("Pleural Effusion", "left", False) == "There is a left pleural effusion."
    assert assertion("Pleural Effusion", "bilateral", False) == "There are bilateral pleural effusions."
    assert assertion("Atelectasis", "right", True) == "There may be right-sided atelectasis."
    assert headline("Pneumothorax", "right", True) == "Possible right pneumothorax."


def test_the_heart_is_denied_apart_from_the_list_of_diseases():
    groups = denial_groups(["Pleural Effusion", "Cardiomegaly", "Edema", "Consolidation"])
    assert [denial(group) for group in groups] == [
        "The heart size is normal.",
        "No consolidation, pulmonary edema or pleural effusion.",
    ]
