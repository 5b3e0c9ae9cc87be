"""The places for a report's sentences, and the learned plan for which of them to fill."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from cxreport.models.consensus import Ballot
from cxreport.models.contract import FINDINGS, IMPRESSION, Targets, Written
from cxreport.models.cues import Cues, named
from cxreport.models.decoding import texts_of
from cxreport.models.settings import SentenceSettings
from cxreport.text.vocabulary import Vocabulary


class Plan(NamedTuple):
    """The N sentences of a batch, study by study."""

    study: Tensor  # [N]
    slot: Tensor  # [N]
    states: Tensor  # [N, H]
    prompts: Tensor  # [N, H]: the embedded cues, or zeros
    cues: Tensor | None = None  # [N, F]: the findings to state, unless cues are off

    def per_study(self, values: Tensor, studies: int) -> Tensor:
        """Sums [N] into [B]."""
        return values.new_zeros(studies).index_add(0, self.study, values)


class Given(NamedTuple):
    """The plan that given reports follow."""

    plan: Plan
    words: Tensor  # [N, T]
    cue_log_probabilities: Tensor  # [N]
    loss: Tensor  # [B]: how badly the states foretell this plan

    def reading(self, targets: Targets, log_probabilities: Tensor) -> Tensor:
        """The words' log-probabilities as [B, S, T]. A sentence's first word also bears that of its cues."""
        first = nn.functional.pad(self.cue_log_probabilities[:, None], (0, self.words.size(1) - 1))
        return padded_like(targets, log_probabilities + first)


def padded_like(targets: Targets, values: Tensor) -> Tensor:
    """[N, ...] for the real sentences as [B, S, ...], with zeros for padding."""
    padded = values.new_zeros(*targets.sections.shape, *values.shape[1:])
    return padded.index_put((targets.sections > 0,), values)


class Slots(nn.Module):
    """The first slots hold findings and the rest the impression, so the two never mix."""

    def __init__(self, settings: SentenceSettings, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.first_impression = settings.findings_sentences
        self.sections = [FINDINGS] * settings.findings_sentences
        self.sections += [IMPRESSION] * settings.impression_sentences
        self.embeddings = nn.Parameter(torch.randn(len(self), settings.size))
        self.filled = nn.Linear(settings.size, 1)
        self.fill_threshold = settings.fill_threshold
        self.cue_weight = settings.cue_weight
        self.cues = Cues(settings.size, settings.cue_threshold, vocabulary) if settings.cue_weight else None

    def __len__(self) -> int:
        return len(self.sections)

    def given(self, states: Tensor, targets: Targets) -> Given:
        """`states` is [B, S, H]. Surplus sentences share their section's last slot."""
        findings, impression = targets.sections == FINDINGS, targets.sections == IMPRESSION
        numbers = torch.where(
            findings,
            findings.cumsum(1).clamp(max=self.first_impression),
            (self.first_impression + impression.cumsum(1)).clamp(max=len(self)),
        )
        study, sentence = (findings | impression).nonzero(as_tuple=True)
        slot, words = numbers[study, sentence] - 1, targets.words[study, sentence]
        own = states[study, slot]

        logits = self.filled(states)[..., 0].float()
        truth = torch.zeros_like(logits).index_put_((study, slot), logits.new_ones(()))
        loss = nn.functional.binary_cross_entropy_with_logits(logits, truth, reduction="none").sum(1)
        if not self.cues:
            return Given(Plan(study, slot, own, torch.zeros_like(own)), words, loss.new_zeros(len(own)), loss)
        cues = self.cues.stated(words)
        plan = Plan(study, slot, own, self.cues.embed(cues, study, len(states)), cues)
        likelihood = self.cues.log_probabilities(own).gather(2, cues[..., None]).sum((1, 2))
        loss = loss - self.cue_weight * plan.per_study(likelihood, len(states))
        return Given(plan, words, likelihood, loss)

    def choose(self, states: Tensor) -> Plan:
        """The slots that are likely to be filled, or else the first, and those with a finding."""
        chance = self.filled(states)[..., 0].float().sigmoid()
        filled = chance > 0.5
        filled[:, : self.first_impression] = chance[:, : self.first_impression] > self.fill_threshold
        filled[:, 0] |= ~filled.any(1)
        if not self.cues:
            study, slot = filled.nonzero(as_tuple=True)
            return Plan(study, slot, states[filled], torch.zeros_like(states[filled]))
        cues = self.cues.decide(states, chance, self.first_impression)
        study, slot = (filled | cues.any(2)).nonzero(as_tuple=True)
        cues = cues[study, slot]
        return Plan(study, slot, states[study, slot], self.cues.embed(cues, study, len(states)), cues)

    def ballots(self, plan: Plan, words: Tensor, weights: Tensor | None = None) -> list[list[Ballot]]:
        """Sorts L texts for each planned sentence, [N, L, T], by study. `weights` is [N, L], or equal."""
        shares = torch.full(words.shape[:2], 1 / words.size(1)) if weights is None else weights.cpu()
        words, cues = words.cpu(), None if plan.cues is None else plan.cues.tolist()
        studies: dict[int, list[Ballot]] = {}
        for row, (study, slot) in enumerate(zip(plan.study.tolist(), plan.slot.tolist(), strict=True)):
            sentences = [Written(self.sections[slot], *text) for text in texts_of(words[row])]
            ballot = Ballot(sentences, shares[row].tolist(), named(cues[row]) if cues else None)
            studies.setdefault(study, []).append(ballot)
        return list(studies.values())
