"""Orthogonal sentence states: Kurisinkel, Aw and Chen, NAACL 2021.

A GRU plans one state for each sentence from gated images, and a second GRU puts each state into words.
Equation numbers are the paper's; docs/models.md lists the departures.

Shapes are as in contract.py, with N sentences, H hidden units and E entities.
"""

import torch
from torch import Tensor, nn

from cxreport.models import decoding
from cxreport.models.consensus import Candidate, consensus, without_repeats
from cxreport.models.contract import Corpus, Inputs, Reading, ReportModel, Targets, Written
from cxreport.models.decoding import State
from cxreport.models.entity_head import EntityHead
from cxreport.models.layers import RegionProjection, TextTransformer
from cxreport.models.settings import NetworkSettings, OrthogonalSettings
from cxreport.models.slots import Slots, padded_like
from cxreport.models.word_decoder import Packed, WordDecoder
from cxreport.text.vocabulary import Vocabulary


def orthogonal_to(state: Tensor, direction: Tensor) -> Tensor:
    """Equation (7), a Gram-Schmidt step. A zero direction, as for the first sentence, changes nothing."""
    unit = nn.functional.normalize(direction.float(), dim=-1)
    return state - (state * unit).sum(-1, keepdim=True) * unit


class Gate(nn.Module):
    """sigmoid(W [I; H; H_Q]) * I, for each image I of a study."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.linear = nn.Linear(3 * size, size)

    def forward(self, images: Tensor, state: Tensor, indication: Tensor) -> Tensor:
        context = torch.cat([state, indication], dim=1)[:, None].expand(-1, images.size(1), -1)
        return self.linear(torch.cat([images, context], dim=2)).sigmoid() * images


class SentenceDecoder(WordDecoder):
    """Equation (9): a GRU that starts from the sentence's state."""

    def __init__(self, settings: NetworkSettings, words: int) -> None:
        super().__init__(settings, words)
        self.gru = nn.GRUCell(settings.word_size, settings.size)

    def step(self, last: Tensor, state: State) -> tuple[Tensor, State]:
        state = self._cell(self.embedding(last), state)
        return self.output(state[0]), state

    def forward(self, words: Tensor, state: State) -> Tensor:
        """`step` along given words [N, T]: the log-probability of each."""
        text = Packed(words)
        hidden = text.run(self._cell, self.dropout(self.embedding(text.previous)), state)
        return self._log_probabilities(hidden, text)

    def _cell(self, embedded: Tensor, state: State) -> State:
        return (self.gru(embedded, state[0]),)


class Orthogonal(ReportModel):
    def __init__(
        self, settings: OrthogonalSettings, vocabulary: Vocabulary, feature_width: int, regions: int
    ) -> None:
        super().__init__()
        self.settings = settings
        self.pretraining_epochs = settings.pretraining_epochs
        self.reads_indication = (
            settings.content_selection or settings.topical_continuity
        )  # only gates read it
        size = settings.size
        self.slots = Slots(settings)
        self.projection = RegionProjection(settings, feature_width, regions)
        if self.reads_indication:
            self.indication_transformer = TextTransformer(settings, settings.layers)
        if settings.content_selection:
            self.content_gate = Gate(size)
        if settings.topical_continuity:
            self.continuity_gate = Gate(size)
            self.control_gate = nn.Linear(size, 1)
        self.content_gru = nn.GRUCell(size, size)
        self.entities = EntityHead(settings, settings.entities, vocabulary)  # (8)
        self.decoder = SentenceDecoder(settings, len(vocabulary))

    def prepare(self, corpus: Corpus) -> None:
        self.projection.prepare(corpus.features)
        self.entities.prepare(corpus)
        self.decoder.prepare(corpus)

    def sentence_states(self, inputs: Inputs) -> Tensor:
        """H'_t for every slot: [B, S, H]."""
        seen = self.projection(inputs)
        images = current = seen.regions.mean(2)  # I_i and I_i,t: [B, V, H]
        state = total = torch.zeros_like(images[:, 0])
        if self.reads_indication:
            indication = self.indication_transformer(inputs.indication, self.decoder.embedding)  # H_Q
        states = []
        for slot in self.slots.embeddings:
            content = (
                self.content_gate(images, state, indication) if self.settings.content_selection else images
            )
            if self.settings.topical_continuity:
                continued = self.continuity_gate(current, state, indication)  # (1), (2)
                alpha = self.control_gate(state).sigmoid()[:, None]  # (3)
                current = alpha * content + (1 - alpha) * continued  # (4)
            else:
                current = content
            state = self.content_gru(seen.over_views(current) + slot, state)  # (5), (6)
            if self.settings.orthogonal_states:
                state = orthogonal_to(state, total)  # (7); the earlier states' sum points as their mean does
                total = total + state
            states.append(state)
        return torch.stack(states, dim=1)

    def pretraining_loss(self, inputs: Inputs, targets: Targets) -> dict[str, Tensor]:
        states = self.sentence_states(inputs)
        placed, words = self.slots.place(targets)
        entities = self.entities(states[placed.study, placed.slot], words)
        loss = placed.per_study(entities.loss, len(states)) + self.slots.loss(states, placed)
        idle = sum(0 * parameter.flatten()[0] for parameter in self.decoder.parameters())  # for DDP
        return {
            "loss": (targets.weights * loss).mean() + idle,
            "recalled": entities.recalled,
            "wanted": entities.wanted,
        }

    def loss(self, inputs: Inputs, targets: Targets, epoch: float) -> dict[str, Tensor]:
        states = self.sentence_states(inputs)
        placed, words = self.slots.place(targets)
        planned = states[placed.study, placed.slot]
        nll = placed.per_study(-self.decoder(words, (planned,)).sum(1), len(states))
        entities = placed.per_study(self.entities(planned, words).loss, len(states))
        loss = nll + self.settings.entity_weight * entities + self.slots.loss(states, placed)
        return {
            "loss": (targets.weights * loss).mean(),
            "nll": nll.mean().detach(),
            "entities": entities.mean().detach(),
        }

    @torch.no_grad()
    def write(self, inputs: Inputs) -> list[list[Written]]:
        states = self.sentence_states(inputs)
        placed = self.slots.choose(states)
        start = (states[placed.study, placed.slot],)
        words, scores = decoding.beam_search(
            self.decoder.step, start, self.settings.beam, self.settings.sentence_words
        )
        shares = iter(scores.softmax(1).tolist())
        return [
            consensus(
                [
                    Candidate(slot, sentence, share)
                    for slot, beam in study.items()
                    for sentence, share in zip(beam, next(shares), strict=True)
                    if share > 0
                ]
            )
            for study in self.slots.sentences(placed, words)
        ]

    @torch.no_grad()
    def variants(self, inputs: Inputs, count: int, seed: int) -> list[list[list[Written]]]:
        settings, states = self.settings, self.sentence_states(inputs)
        placed = self.slots.choose(states)
        random = torch.Generator().manual_seed(seed)
        draws = torch.rand(len(self.slots), count, settings.sentence_words, generator=random).to(
            states.device
        )
        start = (states[placed.study, placed.slot].repeat_interleave(count, dim=0),)
        words = decoding.sample(
            self.decoder.step, start, draws[placed.slot].flatten(0, 1), settings.temperature, settings.top_k
        )
        return [
            [without_repeats(variant) for variant in zip(*study.values(), strict=True)]
            for study in self.slots.sentences(placed, words.unflatten(0, (-1, count)))
        ]

    def read(self, inputs: Inputs, targets: Targets) -> Reading:
        placed, words = self.slots.place(targets)
        planned = self.sentence_states(inputs)[placed.study, placed.slot]
        return Reading(padded_like(targets, self.decoder(words, (planned,))), attention=None)
