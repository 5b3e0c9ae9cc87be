"""Decides the findings before the wording. Neither paper does this, and the profile `paper` turns it off.

A finding has many wordings and no fixed place, so even a likely one is never a slot's likeliest sentence.
Here p(sentence | image) is split into p(findings | image) and p(sentence | findings, image).

Shapes are as in contract.py, with N sentences, H hidden units and F findings.
"""

from collections.abc import Sequence
from functools import lru_cache

import torch
from torch import Tensor, nn

from cxreport.models.consensus import Stated
from cxreport.text.findings import ABNORMAL, OTHER_FINDINGS, Side, Status
from cxreport.text.labeler import mentions
from cxreport.text.vocabulary import Vocabulary

CUED = (*ABNORMAL, *OTHER_FINDINGS)
# What a sentence says of one finding: nothing (0), or that it is there, and where.
SIDES: tuple[Side | None, ...] = (None, "left", "right", "bilateral")
CUES = {side: cue for cue, side in enumerate(SIDES, 1)}
KINDS = len(CUES) + 1


class Cues(nn.Module):
    def __init__(self, size: int, threshold: float, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.vocabulary = vocabulary
        # A minor finding is not worth a false alarm: it must be more likely there than not.
        self.thresholds = torch.tensor([threshold if finding in ABNORMAL else 0.5 for finding in CUED])
        self.classifier = nn.Linear(size, len(CUED) * KINDS)
        nn.init.constant_(self.classifier.bias.view(-1, KINDS)[:, 0], 5.0)  # most sentences state nothing
        self.in_sentence = nn.Linear(len(CUED) * len(CUES), size, bias=False)
        self.in_report = nn.Linear(len(CUED), size, bias=False)
        nn.init.normal_(self.in_sentence.weight, std=0.5)

    def log_probabilities(self, states: Tensor) -> Tensor:
        """[..., H] gives [..., F, KINDS]."""
        return self.classifier(states).float().unflatten(-1, (-1, KINDS)).log_softmax(-1)

    def stated(self, words: Tensor) -> Tensor:
        """The cues of sentences [N, T]: [N, F]."""
        return words.new_tensor([_cues_of(tuple(self.vocabulary.decode(row))) for row in words.tolist()])

    def embed(self, cues: Tensor, study: Tensor, studies: int) -> Tensor:
        """[N, F] gives [N, H]. Each sentence also learns of its report's findings, so as not to deny them."""
        own = nn.functional.one_hot(cues, KINDS)[..., 1:].float()
        report = own.new_zeros(studies, len(CUED)).index_add(0, study, own.sum(-1)).clamp(max=1)
        return self.in_sentence(own.flatten(1)) + self.in_report(report)[study]

    def decide(self, states: Tensor, filled: Tensor, first_impression: int) -> Tensor:
        """The cues [B, S, F] for states [B, S, H], whose slots are filled with probability [B, S]."""
        chances = (self.log_probabilities(states).exp()[..., 1:] * filled[..., None, None]).cpu()
        in_slot = chances.sum(-1)
        # The report has one side for a finding, and a sentence names it only if it is likelier than not.
        side = chances[..., 1:].sum(1, keepdim=True).argmax(-1) + 1
        sure = chances.take_along_dim(side[..., None], dim=-1)[..., 0] > in_slot / 2
        # Where the archive nearly always names one, the decoder would make up its own if it were given none.
        worded = torch.where(sure | (chances[..., 0] < in_slot / 10), side + 1, CUES[None])
        cues = torch.zeros_like(in_slot, dtype=torch.long)
        for section in (slice(first_impression), slice(first_impression, None)):
            in_section = 1 - (1 - in_slot[:, section]).prod(1)
            for study, finding in (in_section > self.thresholds).nonzero().tolist():
                slots, chance = cues[study, section], in_slot[study, section, finding]
                # Findings share a sentence only where the network is sure that they do.
                taken = slots.any(1) & (chance < 0.5)
                slot = (chance - taken.float()).argmax()
                slots[slot, finding] = worded[study, section, finding][slot]
        return cues.to(states.device)


def named(cues: Sequence[int]) -> Stated:
    """One sentence's cues as findings with their sides."""
    return frozenset((finding, SIDES[cue - 1]) for finding, cue in zip(CUED, cues, strict=True) if cue)


@lru_cache(maxsize=2**17)
def _cues_of(words: tuple[str, ...]) -> tuple[int, ...]:
    cues = dict.fromkeys(CUED, 0)
    for mention in mentions(" ".join(words)):
        if mention.status is not Status.ABSENT:
            cues[mention.finding] = max(cues[mention.finding], CUES[mention.side])
    return tuple(cues.values())
