"""The places for a report's sentences, and the learned rule for which of them to fill."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from cxreport.models.contract import FINDINGS, IMPRESSION, Targets, Written
from cxreport.models.decoding import texts_of
from cxreport.models.settings import NetworkSettings


class Placed(NamedTuple):
    """The N real sentences of a batch, study by study."""

    study: Tensor  # [N]
    slot: Tensor  # [N]

    def per_study(self, values: Tensor, studies: int) -> Tensor:
        """Sums [N] into [B]."""
        return values.new_zeros(studies).index_add(0, self.study, values)


def padded_like(targets: Targets, values: Tensor) -> Tensor:
    """[N, ...] for the real sentences as [B, S, ...], with zeros for padding."""
    return values.new_zeros(*targets.sections.shape, *values.shape[1:]).index_put(
        (targets.sections > 0,), values
    )


class Slots(nn.Module):
    """The first slots hold findings and the rest the impression, so the two never mix."""

    def __init__(self, settings: NetworkSettings) -> None:
        super().__init__()
        self.sections = (FINDINGS,) * settings.findings_sentences
        self.first_impression = len(self.sections)
        self.sections += (IMPRESSION,) * settings.impression_sentences
        self.embeddings = nn.Parameter(torch.randn(len(self), settings.size))
        self.filled = nn.Linear(settings.size, 1)

    def __len__(self) -> int:
        return len(self.sections)

    def place(self, targets: Targets) -> tuple[Placed, Tensor]:
        """Also gives the sentences' words, [N, T]. Surplus sentences share their section's last slot."""
        findings, impression = targets.sections == FINDINGS, targets.sections == IMPRESSION
        slots = torch.where(
            findings,
            findings.cumsum(1).clamp(max=self.first_impression),
            (self.first_impression + impression.cumsum(1)).clamp(max=len(self)),
        )
        study, sentence = (findings | impression).nonzero(as_tuple=True)
        return Placed(study, slots[study, sentence] - 1), targets.words[study, sentence]

    def loss(self, states: Tensor, placed: Placed) -> Tensor:
        """For each study, how badly its states [B, S, H] foretell which slots it fills."""
        logits = self.filled(states)[..., 0].float()
        truth = torch.zeros_like(logits).index_put_(tuple(placed), logits.new_ones(()))
        return nn.functional.binary_cross_entropy_with_logits(logits, truth, reduction="none").sum(1)

    def choose(self, states: Tensor) -> Placed:
        """The slots that are more likely filled than not, or else the first."""
        filled = self.filled(states)[..., 0] > 0
        filled[:, 0] |= ~filled.any(1)
        return Placed(*filled.nonzero(as_tuple=True))

    def sentences(self, placed: Placed, words: Tensor) -> list[dict[int, list[Written]]]:
        """Sorts L texts for each chosen slot, [N, L, T], by study and slot."""
        studies: dict[int, dict[int, list[Written]]] = {}
        for study, slot, texts in zip(placed.study.tolist(), placed.slot.tolist(), words.cpu(), strict=True):
            studies.setdefault(study, {})[slot] = [
                Written(self.sections[slot], *text) for text in texts_of(texts)
            ]
        return list(studies.values())
