"""Variational topic inference: Najdenkoska, Zhen, Worring and Shao, MICCAI 2021.

Each sentence has a latent topic. In training the topic is inferred from the sentence itself, and the image
learns to foretell it. Equation numbers are the paper's; docs/models.md lists the departures.

Shapes are as in contract.py, with N sentences, L topics drawn for each, W words in all, R = V * K regions,
and H hidden, A attention and Z topic units.
"""

import math
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor, nn

from cxreport.models import decoding
from cxreport.models.consensus import Ballot, consensus, each_in_turn
from cxreport.models.contract import Corpus, Inputs, Reading, ReportModel, Targets, Written
from cxreport.models.decoding import State
from cxreport.models.layers import FeedForward, RegionProjection, Seen, TextTransformer, TokenTransformer
from cxreport.models.settings import NetworkSettings, VtiSettings
from cxreport.models.slots import Plan, Slots, padded_like
from cxreport.models.word_decoder import Packed, WordDecoder
from cxreport.text.vocabulary import PAD, Vocabulary

CACHED_QUERIES = 64  # the attention energies of so many words fit in a CPU's cache


class Gaussian(NamedTuple):
    mean: Tensor  # [N, Z]
    log_variance: Tensor

    @classmethod
    def of(cls, parameters: Tensor) -> Gaussian:
        mean, log_variance = parameters.float().chunk(2, dim=-1)
        return cls(mean, log_variance.clamp(-12, 8))

    def topics(self, noise: Tensor) -> Tensor:
        """The reparametrisation trick: [N, L, Z] of standard noise gives [N * L, Z]."""
        return (self.mean[:, None] + (self.log_variance[:, None] / 2).exp() * noise).flatten(0, 1)


def kl_divergence(q: Gaussian, p: Gaussian) -> Tensor:
    """The D_KL[q || p] of (4) and (5), in closed form: [N]."""
    log_ratio = q.log_variance - p.log_variance
    return (log_ratio.exp() + (q.mean - p.mean).square() / p.log_variance.exp() - 1 - log_ratio).sum(-1) / 2


def active_units(q: Gaussian, p: Gaussian) -> Tensor:
    """How many units the sentence moves, by a variance above a hundredth of the prior's."""
    moves = (q.mean - p.mean) / (p.log_variance / 2).exp()
    return (moves.var(0, correction=0) > 0.01).sum().float()


def annealed(epoch: float, cycle_epochs: float) -> float:
    """Cyclical annealing: from 0 up to 1 over the first half of each cycle, then 1."""
    return min(1.0, 2 * (epoch / cycle_epochs % 1))


def stratified(slots: int, samples: int, width: int) -> Tensor:
    """Uniform numbers in a Latin hypercube, where a few samples cover the range evenly."""
    return (torch.rand(slots, samples, width).argsort(1) + 0.5) / samples


class Sight(NamedTuple):
    """What visual attention needs of a batch, computed once."""

    values: Tensor  # [B, R, H]
    keys: Tensor  # [B, R, A]: 2 W_v V
    padding: Tensor  # [B, R] bool
    most_queries: int  # for any one study, in one call


class SentenceGenerator(WordDecoder):
    """Two LSTMs with visual attention between them."""

    def __init__(self, settings: NetworkSettings, words: int) -> None:
        super().__init__(settings, words)
        size = settings.size
        self.first = nn.LSTMCell(settings.word_size, size)
        self.second = nn.LSTMCell(2 * size, size)
        self.keys = nn.Linear(size, settings.attention_size)  # W_v
        self.query = nn.Linear(size, settings.attention_size, bias=False)  # W_h
        self.energy = nn.Linear(settings.attention_size, 1, bias=False)  # w_a
        # Forget gates start open, or the topic in the memory cell would fade before it is learnt.
        nn.init.constant_(self.first.bias_ih[size : 2 * size], 2.0)

    def look(self, seen: Seen, most_queries: int) -> Sight:
        values, real = seen.flat()
        return Sight(values, 2 * self.keys(values), ~real, most_queries)

    def attend(self, sight: Sight, hidden: Tensor, study: Tensor) -> tuple[Tensor, Tensor]:
        """v_a [W, H] and alpha [W, R] for queries [W, H]. `study` [W] is in ascending order."""
        # tanh(x) is 2 sigmoid(2x) - 1, which a CPU computes far faster. Softmax ignores the constant.
        queries = 2 * self.query(hidden)
        at_once = len(study) if study.is_cuda else CACHED_QUERIES
        energies = [
            self.energy(sight.keys.index_select(0, own).add_(part[:, None]).sigmoid_())[..., 0]
            for own, part in zip(study.split(at_once), queries.split(at_once), strict=True)
        ]
        alpha = (2 * torch.cat(energies)).masked_fill(sight.padding[study], -math.inf).softmax(-1)  # (10)
        # Seating the queries by study makes the sum one product, with no copy of the image for each word.
        seat = torch.arange(len(study), device=study.device) - torch.searchsorted(study, study)
        seated = alpha.new_zeros(len(sight.values), sight.most_queries, alpha.size(1))
        return (seated.index_put_((study, seat), alpha) @ sight.values)[study, seat], alpha  # (11)

    def start(self, memory: Tensor, study: Tensor) -> State:
        """`memory` [N, H] is the first LSTM's first cell state."""
        blank = torch.zeros_like(memory)
        return blank, memory, blank, blank, self._reminder_of(memory), study

    def step(self, sight: Sight, last: Tensor, state: State) -> tuple[Tensor, State]:
        """One factor of (6): the last words [N] give the logits of the next, [N, words]."""
        reminder, study = state[4:]
        first = self.first(self.embedding(last) + reminder, state[:2])  # (7): h and c, each [N, H]
        attended, _ = self.attend(sight, first[0], study)  # (10), (11): [N, H]
        second = self.second(torch.cat([attended, first[0]], dim=1), state[2:4])  # (8): the same
        return self.output(second[0]), (*first, *second, reminder, study)  # (9)

    def forward(self, seen: Seen, words: Tensor, state: State) -> tuple[Tensor, Tensor, Packed]:
        """`step` along given words [N, T]: the log of each factor of (6), [N, T], and alpha [W, R]."""
        text = Packed(words)
        reminder, study = decoding.rows_of(state[4:], text.row)
        first = text.run(self.first, self.dropout(self.embedding(text.previous)) + reminder, state[:2])  # (7)
        attended, alpha = self.attend(self.look(seen, int(study.bincount().max())), first, study)
        second = text.run(self.second, torch.cat([attended, first], dim=1), state[2:4])  # (8)
        return self._log_probabilities(second, text), alpha, text  # (9)


class Vti(ReportModel):
    def __init__(
        self, settings: VtiSettings, vocabulary: Vocabulary, feature_width: int, regions: int
    ) -> None:
        super().__init__()
        self.settings, self.vocabulary = settings, vocabulary
        size, topic_size = settings.size, settings.topic_size
        self.slots = Slots(settings, vocabulary)
        # The visual prior net: an [IMG] token, with one attention head for each slot.
        self.projection = RegionProjection(settings, feature_width, regions)
        self.image_transformer = TokenTransformer(size, len(self.slots), settings.layers, settings.dropout)
        self.head_network = FeedForward(size, settings.dropout)
        self.prior = nn.Linear(size, 2 * topic_size)
        # The language posterior net: a [SENT] token.
        self.sentence_transformer = TextTransformer(settings, settings.layers)
        self.posterior = nn.Linear(size, 2 * topic_size)
        # A narrow start lets the generator learn to use its topic before noise can drown it.
        nn.init.constant_(self.posterior.bias[topic_size:], -4.0)
        self.topic_memory = nn.Linear(topic_size, size)
        self.generator = SentenceGenerator(settings, len(vocabulary))
        # Stored, so that model averaging gives the same report on every machine.
        shape = len(self.slots), settings.averaged_samples
        self.noise = nn.Buffer(torch.special.ndtri(stratified(*shape, topic_size)))
        self.draws = nn.Buffer(stratified(*shape, settings.sentence_words))

    def prepare(self, corpus: Corpus) -> None:
        self.projection.prepare(corpus.features)
        self.generator.prepare(corpus)

    def loss(self, inputs: Inputs, targets: Targets, epoch: float) -> dict[str, Tensor]:
        """The negative of the ELBO (5), and the loss of the plan. By (3) and (4), the ELBO bounds (1)."""
        seen, heads = self._see(inputs)
        plan, words, _, plan_loss = self.slots.given(heads, targets)
        prior = self._prior(plan)  # p(z | x): [N, Z]
        sentences = self.sentence_transformer(words, self.generator.embedding)  # e_[SENT]: [N, H]
        posterior = Gaussian.of(self.posterior(sentences))  # q(z | y): [N, Z]
        samples = self.settings.training_samples
        noise = torch.randn(len(words), samples, self.settings.topic_size, device=words.device)
        start = self._start(posterior, noise, plan)
        given_topic, _, _ = self.generator(seen, words.repeat_interleave(samples, dim=0), start)  # [N * L, T]
        # A report's sentences are independent, as in (1), so each term is a sum over them: [B].
        nll = plan.per_study(-given_topic.view(len(words), -1).sum(1) / samples, len(heads))
        kl = plan.per_study(kl_divergence(posterior, prior), len(heads))
        beta = self.settings.beta * (annealed(epoch, self.settings.cycle_epochs) if self.training else 1)
        return {
            "loss": (targets.weights * (nll + beta * kl + plan_loss)).mean(),
            "nll": nll.mean().detach(),
            "kl": kl.mean().detach(),
            "plan": plan_loss.mean().detach(),
            "active_units": active_units(posterior, prior),
        }

    @torch.no_grad()
    def write(self, inputs: Inputs) -> list[list[Written]]:
        """Model averaging: each drawn topic gives a sentence, and the sentences vote."""
        return [consensus(study, self.vocabulary) for study in self._sample(inputs, self.noise, self.draws)]

    @torch.no_grad()
    def variants(self, inputs: Inputs, count: int, seed: int) -> list[list[list[Written]]]:
        random, shape = torch.Generator().manual_seed(seed), (len(self.slots), count)
        noise = torch.randn(*shape, self.settings.topic_size, generator=random).to(self.noise)
        draws = torch.rand(*shape, self.settings.sentence_words, generator=random).to(self.noise)
        return [each_in_turn(study) for study in self._sample(inputs, noise, draws)]

    def read(self, inputs: Inputs, targets: Targets) -> Reading:
        """Equation (2) by Monte Carlo, over the prior's topics, split into one factor for each word."""
        seen, heads = self._see(inputs)
        given = self.slots.given(heads, targets)
        plan, words, samples = given.plan, given.words, self.noise.size(1)
        start = self._start(self._prior(plan), self.noise[plan.slot], plan)
        given_topic, alpha, text = self.generator(seen, words.repeat_interleave(samples, dim=0), start)
        given_topic = given_topic.unflatten(0, (-1, samples))  # [N, L, T]
        # A topic counts as much as it explains the earlier words.
        belief = (given_topic.cumsum(-1) - given_topic).log_softmax(1)
        log_probabilities = (belief + given_topic).logsumexp(1).masked_fill(words == PAD, 0)
        attention = (text.padded(alpha).unflatten(0, (-1, samples)) * belief.exp()[..., None]).sum(1)
        attention = attention.unflatten(-1, seen.regions.shape[1:3])
        return Reading(given.reading(targets, log_probabilities), padded_like(targets, attention))

    def _see(self, inputs: Inputs) -> tuple[Seen, Tensor]:
        """The regions, and each head's own representation of the study: [B, S, H]."""
        seen = self.projection(inputs)
        return seen, self.head_network(self.image_transformer(*seen.flat()) + self.slots.embeddings)

    def _prior(self, plan: Plan) -> Gaussian:
        return Gaussian.of(self.prior(plan.states + plan.prompts))

    def _start(self, topic: Gaussian, noise: Tensor, plan: Plan) -> State:
        """The generator's first state for L topics a sentence, from `noise` [N, L, Z]."""
        memory = self.topic_memory(topic.topics(noise)) + plan.prompts.repeat_interleave(noise.size(1), dim=0)
        return self.generator.start(memory, plan.study.repeat_interleave(noise.size(1)))

    def _sample(self, inputs: Inputs, noise: Tensor, draws: Tensor) -> list[list[Ballot]]:
        """L sentences a filled slot: `noise` [S, L, Z] picks topics and `draws` [S, L, T] words."""
        seen, heads = self._see(inputs)
        plan = self.slots.choose(heads)
        sight = self.generator.look(seen, int(plan.study.bincount().max()) * noise.size(1))
        step = partial(self.generator.step, sight)
        start = self._start(self._prior(plan), noise[plan.slot], plan)
        words = decoding.sample(
            step, start, draws[plan.slot].flatten(0, 1), self.settings.temperature, self.settings.top_k
        )
        return self.slots.ballots(plan, words.unflatten(0, (-1, noise.size(1))))
