import pytest
from hypothesis import given
from hypothesis import strategies as st

from cxreport.text.gaps import is_placeholder, mend, restore
from cxreport.text.tokens import detokenize, words_of


def known(word):
    return not is_placeholder(word)


@pytest.mark.parametrize(
    ("sentence", "mended"),
    [
        ("Portable chest x-XXXX.", "Portable chest x-ray."),
        ("XXXX nodule in the left apex.", "Nodule in the left apex."),
        ("There is a XXXX opacity.", "There is an opacity."),
        ("There is an ___ cm nodule here.", "There is a nodule here."),
        ("The heart is large, unchanged from ___.", "The heart is large, unchanged."),
        ("The aorta is tortuous, similar to XXXX.", "The aorta is tortuous."),
        ("Both XXXX are sharp.", ""),
        ("The heart, the XXXX and the hila are normal.", ""),
        ("XXXX XXXX intact.", ""),
    ],
)
def test_a_sentence_keeps_what_still_reads_well(sentence, mended):
    assert detokenize(mend(words_of(restore(sentence)), known, max_words=30)) == mended


def test_a_long_sentence_is_cut_between_phrases():
    words = words_of("There is a large effusion with collapse of the lower lobe.")
    assert detokenize(mend(words, known, max_words=8)) == "There is a large effusion."


@given(
    st.lists(st.sampled_from(["xxxx", "___", "a", "mass", "is", ",", "with", "cm", "old"])), st.integers(1, 9)
)
def test_no_gap_is_left_and_the_limit_holds(words, limit):
    mended = mend(words, known, limit)
    assert all(map(known, mended))
    assert len(mended) <= limit
