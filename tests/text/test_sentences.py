import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cxreport.text.sentences import split_sentences


@pytest.mark.parametrize(
    "sentences",
    [
        ["A 1.5 cm nodule is seen.", "It abuts rib 2.", "No effusion at T11."],
        ["Dr. J. Roe and Mrs. Poe asked for it.", "Scar vs. tumour, e.g. a carcinoid."],
        ["Taken at 9 a.m. in bed.", "Taken again at 2 p.m.", "No change."],
        ["Is it a nipple?", "Opacity, ? pneumonia."],
        ["2 views were taken.", "3.5 cm mass."],
        ["the heart is big .", "no effusion ."],
    ],
)
def test_sentences_survive_decimals_titles_and_abbreviations(sentences):
    assert split_sentences(" ".join(sentences)) == sentences


@pytest.mark.parametrize(
    "text",
    [
        "1. Big heart. 2. Old rib fracture.",
        "1.Big heart.2.Old rib fracture.",
        "1) Big heart 2) Old rib fracture",
        "(1) Big heart\n(2) Old rib\nfracture",
        "- Big heart\n- Old rib fracture",
        "Big heart.Old rib fracture. .",
        "Big\r\nheart\r\n\r\nOld rib fracture..",
    ],
)
def test_lists_and_paragraphs_become_sentences(text):
    assert [sentence.rstrip(".") for sentence in split_sentences(text)] == ["Big heart", "Old rib fracture"]


def test_a_rib_number_that_looks_like_the_next_item_stays():
    assert split_sentences("1. Fracture of rib 2. 2. Big heart.") == ["Fracture of rib 2.", "Big heart."]


@given(st.text("abXY12.,)( \n-?"))
def test_no_letter_is_lost_or_moved(text):
    assert re.findall("[a-zA-Z]", "".join(split_sentences(text))) == re.findall("[a-zA-Z]", text)
