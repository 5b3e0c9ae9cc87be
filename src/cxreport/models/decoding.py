"""Batched beam search and sampling over any word-by-word decoder."""

import math
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from cxreport.text.vocabulary import END, PAD, START, UNKNOWN

State = tuple[Tensor, ...]  # every tensor has one row for each text being written
Step = Callable[[Tensor, State], tuple[Tensor, State]]  # the last words [N] -> the next words' logits

# To learn which texts are finished, the host must wait for a GPU, so there it does not look at every word.
STEPS_BETWEEN_LOOKS = 4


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
        if done.is_cpu or (position + 1) % STEPS_BETWEEN_LOOKS == 0:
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
    words = torch.full((count, width, length), PAD, device=device)
    scores = torch.full((count, width), -math.inf, device=device)
    scores[:, 0] = 0  # one beam each, at first
    last = torch.where(scores == 0, START, PAD).flatten()  # [N * width], as are all things of a beam below
    state_row = torch.arange(count, device=device).repeat_interleave(width)
    for position in range(length):
        going = (last != END) & (last != PAD)
        beams = _worth_a_step(going, position)
        if not len(beams):
            break
        logits, state = step(last[beams], rows_of(state, state_row[beams]))
        state_row[beams] = torch.arange(len(beams), device=device)
        gains, offers = _offers(_forbid(logits.float().log_softmax(-1), position), beams, going, width)

        scores, best = (scores.view(-1, 1) + gains).view(count, -1).topk(width)
        last = offers.view(count, -1).gather(1, best).masked_fill(scores == -math.inf, PAD).flatten()
        parents = best // offers.size(1)
        state_row = state_row.view(count, width).gather(1, parents).flatten()
        words = words.take_along_dim(parents[..., None], dim=1)
        words[..., position] = last.view(count, width)
    return words, scores


def _worth_a_step(going: Tensor, position: int) -> Tensor:
    """Half of all beams are finished and wait for the rest. A GPU steps them too, so as not to be asked."""
    if going.is_cpu:
        return going.nonzero()[:, 0]
    ended = position % STEPS_BETWEEN_LOOKS == 0 and not going.any()
    return torch.arange(0 if ended else len(going), device=going.device)


def _offers(log_probabilities: Tensor, beams: Tensor, going: Tensor, most: int) -> tuple[Tensor, Tensor]:
    """Each beam's likeliest next words, after their log-probabilities. A finished one pads, for free."""
    values, words = log_probabilities.topk(min(most, log_probabilities.size(1)))
    finished, shape = ~going[:, None], (len(going), values.size(1))
    gains = values.new_zeros(shape).index_copy_(0, beams, values).masked_fill_(finished, -math.inf)
    gains[:, :1].masked_fill_(finished, 0)
    return gains, words.new_zeros(shape).index_copy_(0, beams, words).masked_fill_(finished, PAD)


def _forbid(scores: Tensor, position: int) -> Tensor:
    """Rules out the words that are no words, and an empty text."""
    for word in (PAD, START, UNKNOWN, END) if position == 0 else (PAD, START, UNKNOWN):
        scores[:, word] = -math.inf
    return scores
