import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pycocoevalcap.bleu.bleu import Bleu

from cxreport.evaluation import overlap
from cxreport.evaluation.overlap import Tokenised

LINES = st.lists(st.sampled_from(["no", "left", "effusion"]), min_size=1, max_size=12).map(" ".join)


def scores(references, drafts, style="plain"):
    texts = [[Tokenised.of(text, style) for text in each] for each in (references, drafts)]
    tallies = [metric(*texts) for metric in overlap.METRICS]
    return {
        key: values[0] for tally in tallies for key, values in tally.scores(tally.counts.sum(0)[None]).items()
    }


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.tuples(LINES, LINES), min_size=3, max_size=6))
def test_bleu_is_pycocoevalcaps(pairs):
    references, drafts = zip(*pairs, strict=True)
    expected, _ = Bleu().compute_score(
        *({i: [line] for i, line in enumerate(each)} for each in (references, drafts))
    )
    found = scores(references, drafts, "as-is")
    # pycocoevalcap adds tiny numbers to its counts, which show only where nothing matches.
    for n, value in enumerate(expected, 1):
        assert found[f"bleu_{n}"] == pytest.approx(value, abs=1e-6 if found[f"bleu_{n}"] else 0.04)


def test_rouge_of_a_worked_example():
    found = scores(["the heart is not large"], ["the heart is large"], "as-is")
    assert found["rouge_1"] == pytest.approx(2 * 4 / (5 + 4))
    assert found["rouge_2"] == pytest.approx(2 * 2 / (4 + 3))
    assert found["rouge_l"] == pytest.approx((1 + 1.2**2) * 0.8 / (0.8 + 1.2**2))


def test_ordering_compares_pairs_of_words_across_sentences():
    # The reference has heart-lungs, heart-bones and lungs-bones. The draft has the last the other way round.
    assert scores(["Heart. Lungs. Bones."], ["Heart. Bones. Lungs."])["order_f"] == pytest.approx(2 / 3)
    assert scores(["Heart. Lungs."], ["Heart lungs."])["order_f"] == 0
    assert scores(["Heart. Lungs.", "Bones."], ["Heart. Lungs.", "Ribs. Spine."])["order_f"] == 1


@pytest.mark.parametrize("style", ["plain", "r2gen", "as-is"])
def test_line_breaks_change_no_score(style):
    references = ["The heart is large. No effusion is seen.", "Both lungs are clear. No fracture."]
    wrapped = ["The heart\r\nis large.\nNo effusion is seen.", "Both lungs are clear.\n\nNo\tfracture.\n"]
    found = scores(references, wrapped, style)
    assert found.pop("cider") == pytest.approx(10)
    assert found == pytest.approx(dict.fromkeys(found, 1))


@pytest.mark.parametrize("style", ["plain", "r2gen", "as-is"])
def test_empty_drafts_score_zero(style):
    assert set(scores(["Large heart. No effusion.", "Clear."], ["", " \n"], style).values()) == {0}


def test_blank_references_give_no_credit():
    assert not np.nansum(list(scores(["", ""], ["", "Clear."]).values()))
