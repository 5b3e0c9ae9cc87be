import pytest
from hypothesis import given
from hypothesis import strategies as st

from cxreport.text.tokens import detokenize, tokenize, words_of

TEXT = "1. A 1.5 cm, ill-defined scar/mass (old). 2. No change"


@pytest.mark.parametrize(
    ("style", "tokens"),
    [
        ("plain", "a 1.5 cm , ill-defined scar / mass old . no change ."),
        ("r2gen", "a 15 cm ill-defined scarmass old . no change ."),
        ("as-is", TEXT),
    ],
)
def test_each_style_has_its_own_tokens(style, tokens):
    assert tokenize(TEXT, style) == tokens.split()


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Wedged T11. No effusion.", "wedged t1no effusion ."),
        ("Broken rib 4. No effusion...", "broken rib . no effusion ."),
        ("Clear lungs. .", "clear lungs . ."),
        ("Dr. XXXX's <5% ___ #2", "dr . xxxxs 5 #2 ."),
        ("", "."),
    ],
)
def test_the_benchmarks_quirks_are_kept(text, tokens):
    assert tokenize(text, "r2gen") == tokens.split()


@pytest.mark.parametrize(
    "sentence",
    [
        "PICC tip in the SVC, 2.5 cm above the atrium.",
        "X-ray shows scarring/atelectasis; wedging of T12-L1 by 30%.",
        "Lungs: Kerley lines, and the tips of two leads.",
        "Is it a nipple?",
    ],
)
def test_a_sentence_comes_back_as_it_was_written(sentence):
    assert detokenize(words_of(sentence)) == sentence


def test_loose_punctuation_is_no_sentence():
    assert detokenize([",", "clear", "lungs", ",", "."]) == "Clear lungs."
    assert detokenize([","]) == ""


@given(st.lists(st.sampled_from(["heart", "ct", "t4", "1.5", "x-ray", "no"]), min_size=1))
def test_a_draft_is_scored_on_the_words_that_the_model_wrote(words):
    assert tokenize(detokenize(words)) == [*words, "."]
