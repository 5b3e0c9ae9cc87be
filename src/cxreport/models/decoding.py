"""Batched beam search and sampling over any word-by-word decoder."""

import math
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from cxreport.text.vocabulary import END, PAD, START, UNKNOWN

State = tuple[Tensor, ...]  # every tensor has one row for each text being written
Step = Callable[[Tensor, State], tuple[Tensor, State]]  # the last words [N] -> the next words' logits

# Dropping finished rows makes the host wait for the device, so it is not done at every word.
STEPS_BETWEEN_DROPS = 4


class Text(NamedTuple):
    words: tuple[int, ...]  # without END
    finished: bool


def rows_of(state: State, rows: Tensor) -> State:
    return tuple(part.index_select(0, rows) for part in state)


def texts_of(words: Tensor) -> list[Text]:
    """Cuts each row of [N, T] at its END."""
    return [
        Text(tuple(row[: row.index(END)]), True) if END in row else Text(tuple(row), False)
        for row in words.tolist()
    ]


def sample(step: Step, state: State, draws: Tensor, temperature: float = 1.0, top_k: int = 1) -> Tensor:
    """Writes [N, T] words from `draws`, [N, T] numbers in [0, 1). With top_k of 1 it is greedy.

    The caller brings the randomness, so a row's words do not depend on the other rows.
    """
    words = torch.full_like(draws, PAD, dtype=torch.long)
    rows = torch.arange(len(draws), device=draws.device)
    last = torch.full_like(rows, START)
    done = last == END
    for position in range(draws.size(1)):
        logits, state = step(last, state)
        logits = _forbid(logits.float(), position)
        if top_k == 1:
            last = logits.max(-1).indices
        else:
            best, candidates = logits.topk(min(top_k, logits.size(1)))
            cumulative = (best / temperature).softmax(-1).cumsum(-1)
            choice = (cumulative < draws[rows, position, None] * cumulative[:, -1:]).sum(-1, keepdim=True)
            last = candidates.gather(1, choice)[:, 0]
        words[rows, position] = last.masked_fill(done, PAD)
        done |= last == END
        if (position + 1) % STEPS_BETWEEN_DROPS == 0:
            left = (~done).nonzero()[:, 0]
            if not len(left):
                break
            rows, last, done, state = rows[left], last[left], done[left], rows_of(state, left)
    return words


def beam_search(step: Step, state: State, width: int, length: int) -> tuple[Tensor, Tensor]:
    """Each row's likeliest texts, best first: [N, width, length], and their log-probabilities.

    Where fewer texts exist, the rest have a log-probability of minus infinity.
    """
    count, device = len(state[0]), state[0].device
    all_words = torch.full((count, width, length), PAD, device=device)
    all_scores = torch.full((count, width), -math.inf, device=device)
    rows = torch.arange(count, device=device)
    words, scores = all_words[:, :1], torch.zeros(count, 1, device=device)  # one beam each, at first
    last = torch.full((count, 1), START, device=device)
    for position in range(length):
        logits, state = step(last.flatten(), state)
        extensions = _forbid(logits.float().log_softmax(-1), position)
        # A finished text stays in the beam, with padding as its one, free continuation.
        done = _is_done(last).flatten()
        extensions.masked_fill_(done[:, None], -math.inf)[:, PAD].masked_fill_(done, 0)
        beams, vocabulary = last.size(1), logits.size(1)
        totals = (scores[..., None] + extensions.view(-1, beams, vocabulary)).flatten(1)
        scores, best = totals.topk(min(width, totals.size(1)))
        parents, last = best // vocabulary, (best % vocabulary).masked_fill(scores == -math.inf, PAD)
        words = words.take_along_dim(parents[..., None], dim=1)
        words[..., position] = last
        parents = parents + beams * torch.arange(len(rows), device=device)[:, None]
        if (position + 1) % STEPS_BETWEEN_DROPS == 0 or position + 1 == length:
            all_words[rows, : last.size(1)], all_scores[rows, : last.size(1)] = words, scores
            left = (~_is_done(last).all(1)).nonzero()[:, 0]
            if not len(left):
                break
            rows, words, scores, last, parents = rows_of((rows, words, scores, last, parents), left)
        state = rows_of(state, parents.flatten())
    return all_words, all_scores


def _is_done(last: Tensor) -> Tensor:
    return (last == END) | (last == PAD)


def _forbid(scores: Tensor, position: int) -> Tensor:
    """Rules out the words that are no words, and an empty text."""
    for word in (PAD, START, UNKNOWN, END) if position == 0 else (PAD, START, UNKNOWN):
        scores[:, word] = -math.inf
    return scores
