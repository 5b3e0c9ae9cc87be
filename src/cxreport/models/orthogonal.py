"""Orthogonal sentence states: Kurisinkel, Aw and Chen, NAACL 2021.

A GRU plans one state for each sentence from gated images, and a second GRU puts each state into words.
Equation numbers are the paper's; docs/models.md lists the departures.

Shapes are as in contract.py, with N sentences and H hidden units.
"""

import torch
from torch import Tensor, nn

from cxreport.models import decoding
from cxreport.models.consensus import consensus, each_in_turn
from cxreport.models.contract import Corpus, Inputs, Reading, ReportModel, Targets, Written
from cxreport.models.decoding import State
from cxreport.models.entity_head import EntityHead
from cxreport.models.layers import RegionProjection, TextTransformer
from cxreport.models.settings import NetworkSettings, OrthogonalSettings
from cxreport.models.slots import Plan, Slots
from cxreport.models.word_decoder import Packed, WordDecoder
from cxreport.text.vocabulary import PAD, Vocabulary

WORD_BONUS = 0.12  # a beam holds most of the likely short sentences, but few of the long ones


def orthogonal_to(state: Tensor, direction: Tensor) -> Tensor:
    """Equation (7), a Gram-Schmidt step on [B, H]. The first sentence's zero direction changes nothing."""
    unit = nn.functional.normalize(direction.float(), dim=-1)
    return state - (state * unit).sum(-1, keepdim=True) * unit


def idle(module: nn.Module) -> Tensor:
    """Zero, but through every parameter, since DDP waits for all their gradients."""
    return 0 * torch.stack([parameter.flatten()[0] for parameter in module.parameters()]).sum()


class Gate(nn.Module):
    """sigmoid(W [I; H; H_Q]) * I: equations (1) and (2), and also the content gate, which has no number."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.linear = nn.Linear(3 * size, size)

    def forward(self, images: Tensor, state: Tensor, indication: Tensor) -> Tensor:
        """I is [B, V, H], as is the result. H and H_Q are [B, H]."""
        context = torch.cat([state, indication], dim=1)[:, None].expand(-1, images.size(1), -1)
        return self.linear(torch.cat([images, context], dim=2)).sigmoid() * images


class SentenceDecoder(WordDecoder):
    """Equation (9): a GRU that starts from the sentence's state."""

    def __init__(self, settings: NetworkSettings, words: int) -> None:
        super().__init__(settings, words)
        self.gru = nn.GRUCell(settings.word_size, settings.size)

    def start(self, state: Tensor) -> State:
        return state, self._reminder_of(state)

    def step(self, last: Tensor, state: State) -> tuple[Tensor, State]:
        """The last words [N] give the logits of the next, [N, words]."""
        hidden, reminder = state
        hidden = self.gru(self.embedding(last) + reminder, hidden)
        return self.output(hidden), (hidden, reminder)

    def forward(self, words: Tensor, state: State) -> Tensor:
        """`step` along given words [N, T]: the log-probability of each."""
        text = Packed(words)
        embedded = self.dropout(self.embedding(text.previous)) + state[1][text.row]
        hidden = text.run(lambda word, state: (self.gru(word, state[0]),), embedded, state[:1])
        return self._log_probabilities(hidden, text)


class Orthogonal(ReportModel):
    def __init__(
        self, settings: OrthogonalSettings, vocabulary: Vocabulary, feature_width: int, regions: int
    ) -> None:
        super().__init__()
        self.settings, self.vocabulary = settings, vocabulary
        self.pretraining_epochs = settings.pretraining_epochs
        # Only the gates read the indication.
        self.reads_indication = settings.content_selection or settings.topical_continuity
        size = settings.size
        self.slots = Slots(settings, vocabulary)
        self.projection = RegionProjection(settings, feature_width, regions)
        if self.reads_indication:
            self.indication_transformer = TextTransformer(settings, settings.layers)
        if settings.content_selection:
            self.content_gate = Gate(size)
        if settings.topical_continuity:
            self.continuity_gate = Gate(size)
            self.control_gate = nn.Linear(size, 1)  # W_cont
        self.content_gru = nn.GRUCell(size, size)
        self.entities = EntityHead(settings, settings.entities, vocabulary)
        self.decoder = SentenceDecoder(settings, len(vocabulary))

    def prepare(self, corpus: Corpus) -> None:
        self.projection.prepare(corpus.features)
        self.entities.prepare(corpus)
        self.decoder.prepare(corpus)

    def sentence_states(self, inputs: Inputs) -> Tensor:
        """H'_t for every slot: [B, S, H]."""
        seen = self.projection(inputs)
        images = current = seen.regions.mean(2)  # I_i and I_i,t: [B, V, H]
        state = total = torch.zeros_like(images[:, 0])  # H_t, and the sum of the earlier ones: [B, H]
        if self.reads_indication:
            indication = self.indication_transformer(inputs.indication, self.decoder.embedding)  # H_Q: [B, H]
        states = []
        for slot in self.slots.embeddings:
            content = images
            if self.settings.content_selection:
                content = self.content_gate(images, state, indication)  # Ic_i,t: [B, V, H]
            if self.settings.topical_continuity:
                continued = self.continuity_gate(current, state, indication)  # (1), (2): [B, V, H]
                alpha = self.control_gate(state).sigmoid()[:, None]  # (3): [B, 1, 1]
                current = alpha * content + (1 - alpha) * continued  # (4): [B, V, H]
            else:
                current = content
            mean = seen.over_views(current)  # (5): [B, H]
            state = self.content_gru(mean + slot, state)  # (6): [B, H]
            if self.settings.orthogonal_states:
                state = orthogonal_to(state, total)  # (7); the earlier states' sum points as their mean does
                total = total + state
            states.append(state)
        return torch.stack(states, dim=1)

    def pretraining_loss(self, inputs: Inputs, targets: Targets) -> dict[str, Tensor]:
        given = self.slots.given(self.sentence_states(inputs), targets)
        entities = self.entities(given.plan.states, given.words)  # (8): [N, H] gives a loss, [N]
        loss = given.plan.per_study(entities.loss, len(given.loss)) + given.loss
        return {
            "loss": (targets.weights * loss).mean() + idle(self),
            "recalled": entities.recalled,
            "wanted": entities.wanted,
        }

    def loss(self, inputs: Inputs, targets: Targets, epoch: float) -> dict[str, Tensor]:
        given = self.slots.given(self.sentence_states(inputs), targets)
        log_probabilities = self.decoder(given.words, self._start(given.plan))  # (9): [N, T]
        nll = given.plan.per_study(-log_probabilities.sum(1), len(given.loss))
        return {
            "loss": (targets.weights * (nll + given.loss)).mean() + idle(self.entities),
            "nll": nll.mean().detach(),
            "plan": given.loss.mean().detach(),
        }

    @torch.no_grad()
    def write(self, inputs: Inputs) -> list[list[Written]]:
        settings, plan = self.settings, self.slots.choose(self.sentence_states(inputs))
        words, scores = decoding.beam_search(
            self.decoder.step, self._start(plan), settings.beam, settings.sentence_words
        )
        shares = (scores + WORD_BONUS * (words != PAD).sum(2)).softmax(1)
        return [consensus(study, self.vocabulary) for study in self.slots.ballots(plan, words, shares)]

    @torch.no_grad()
    def variants(self, inputs: Inputs, count: int, seed: int) -> list[list[list[Written]]]:
        settings, plan = self.settings, self.slots.choose(self.sentence_states(inputs))
        random = torch.Generator().manual_seed(seed)
        draws = torch.rand(len(self.slots), count, settings.sentence_words, generator=random)
        draws = draws.to(plan.slot.device)[plan.slot].flatten(0, 1)
        start = tuple(part.repeat_interleave(count, dim=0) for part in self._start(plan))
        words = decoding.sample(self.decoder.step, start, draws, settings.temperature, settings.top_k)
        return [each_in_turn(study) for study in self.slots.ballots(plan, words.unflatten(0, (-1, count)))]

    def read(self, inputs: Inputs, targets: Targets) -> Reading:
        given = self.slots.given(self.sentence_states(inputs), targets)
        return Reading(given.reading(targets, self.decoder(given.words, self._start(given.plan))), None)

    def _start(self, plan: Plan) -> State:
        return self.decoder.start(plan.states + plan.prompts)
