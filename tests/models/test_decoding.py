import itertools
import math

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from cxreport.models import decoding
from cxreport.models.decoding import Text, beam_search, sample, texts_of
from cxreport.text.vocabulary import END, START

WORDS = (4, 5, 6)


def language(seed, rows):
    """Each row's next word depends on its last two words, through a table of its own."""
    table = 2 * torch.randn(rows, 7, 7, 7, generator=torch.Generator().manual_seed(seed))
    table[..., END] -= torch.arange(rows)[:, None, None]  # later rows go on for longer

    def step(last, state):
        row, earlier = state
        return table[row, earlier, last], (row, last)

    return table.log_softmax(-1), step, (torch.arange(rows), torch.full((rows,), START))


def every_text(table, length):
    """By brute force, likeliest first."""
    scored, table = [], table.tolist()
    for count in range(1, length + 1):
        for words in itertools.product(WORDS, repeat=count):
            tokens = (START, START, *words, END)[: length + 2]
            score = sum(table[a][b][c] for a, b, c in zip(tokens, tokens[1:], tokens[2:], strict=False))
            scored.append((score, Text(words, finished=count < length)))
    return sorted(scored, reverse=True)


@settings(max_examples=10, derandomize=True, deadline=None)
@given(seed=st.integers(0, 1000), length=st.integers(1, 5))
def test_a_wide_beam_ranks_all_texts_as_exhaustive_search_does(seed, length):
    table, step, state = language(seed, rows=2)
    words, scores = beam_search(step, state, width=400, length=length)
    for row in range(2):
        expected = every_text(table[row], length)
        assert texts_of(words[row, :5])[: len(expected)] == [text for _, text in expected[:5]]
        assert scores[row, : len(expected)].tolist() == pytest.approx([s for s, _ in expected], abs=1e-4)
        assert scores[row, len(expected) :].eq(-math.inf).all()


def test_rows_that_finish_early_do_not_disturb_the_others():
    _, step, state = language(seed=3, rows=12)
    words, _ = beam_search(step, state, width=2, length=14)
    lengths = {len(text.words) for text in texts_of(words[:, 0])}
    assert min(lengths) < 4 < max(lengths)
    for row in range(12):
        own, _ = beam_search(step, tuple(part[row, None] for part in state), width=2, length=14)
        assert torch.equal(own[0], words[row])


def test_stepping_the_finished_beams_too_as_a_gpu_does_gives_the_same_texts(monkeypatch):
    _, step, state = language(seed=3, rows=12)
    expected = beam_search(step, state, width=3, length=14)
    monkeypatch.setattr(decoding, "_worth_a_step", lambda going, position: torch.arange(len(going)))
    torch.testing.assert_close(beam_search(step, state, width=3, length=14), expected)


def test_greedy_sampling_is_a_beam_of_one():
    _, step, state = language(seed=3, rows=12)
    assert torch.equal(sample(step, state, torch.rand(12, 14)), beam_search(step, state, 1, 14)[0][:, 0])


@pytest.mark.parametrize(
    ("temperature", "top_k", "shares"),
    [(1, 7, [4 / 7, 2 / 7, 1 / 7]), (1, 2, [2 / 3, 1 / 3, 0]), (0.5, 3, [16 / 21, 4 / 21, 1 / 21])],
)
def test_words_are_drawn_by_their_tempered_probability_among_the_top_k(temperature, top_k, shares):
    logits = torch.tensor([9.0, 9, 9, 9, 4, 2, 1]).log()
    draws = torch.arange(420)[:, None] / 420
    words = sample(lambda last, state: (logits.repeat(len(last), 1), state), (), draws, temperature, top_k)
    assert (words[:, 0].bincount(minlength=7) / 420).tolist() == pytest.approx([0] * 4 + shares, abs=0.005)
