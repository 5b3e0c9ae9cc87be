"""Img+RNN and Img+Attn, the simple baselines of the paper on orthogonal sentence states.

Each writes the whole report as one sequence, in which a mark for its section opens every sentence.
"""

import math
from abc import abstractmethod
from functools import partial

import torch
from torch import Tensor, nn

from cxreport.models import decoding
from cxreport.models.consensus import without_repeats
from cxreport.models.contract import (
    FINDINGS,
    IMPRESSION,
    Corpus,
    Inputs,
    Reading,
    ReportModel,
    Targets,
    Written,
)
from cxreport.models.decoding import State, Step, Text
from cxreport.models.layers import RegionProjection, Seen
from cxreport.models.orthogonal import SentenceDecoder
from cxreport.models.settings import BaselineSettings
from cxreport.models.vti import SentenceGenerator
from cxreport.models.word_decoder import WordDecoder
from cxreport.text.vocabulary import END, PAD, Vocabulary


class WholeReport(ReportModel):
    decoder_class: type[WordDecoder]

    def __init__(
        self, settings: BaselineSettings, vocabulary: Vocabulary, feature_width: int, regions: int
    ) -> None:
        super().__init__()
        self.settings = settings
        self.last_word = len(vocabulary) - 1  # a section's mark is this id plus its number
        # Room for the most sentences, if they are half as long as they may be.
        self.length = (settings.findings_sentences + settings.impression_sentences) * (
            settings.sentence_words // 2 + 1
        )
        self.projection = RegionProjection(settings, feature_width, regions)
        self.first_state = nn.Sequential(nn.Linear(settings.size, settings.size), nn.Tanh())
        self.decoder = self.decoder_class(settings, self.last_word + IMPRESSION + 1)

    @abstractmethod
    def _begin(self, seen: Seen, rows_per_study: int) -> tuple[Step, State]:
        """The state has one row for each study, which decoding may multiply up to `rows_per_study`."""

    @abstractmethod
    def _follow(self, seen: Seen, sequence: Tensor) -> tuple[Tensor, Tensor | None]:
        """The log-probability of each token of [B, U], and its attention [B, U, V, K]."""

    def prepare(self, corpus: Corpus) -> None:
        self.projection.prepare(corpus.features)
        mark = self.last_word + FINDINGS
        joined = [[[word for sentence in report for word in (mark, *sentence)]] for report in corpus.reports]
        self.decoder.prepare(corpus._replace(reports=joined))

    def loss(self, inputs: Inputs, targets: Targets, epoch: float) -> dict[str, Tensor]:
        log_probabilities, _ = self._follow(self.projection(inputs), self._join(targets)[0])
        return {"loss": -(targets.weights * log_probabilities.sum(1)).mean()}

    @torch.no_grad()
    def write(self, inputs: Inputs) -> list[list[Written]]:
        beam = self.settings.beam
        words, scores = decoding.beam_search(*self._writer(inputs, beam), beam, self.length)
        # By the mean for a word, or the shortest report would nearly always win.
        best = (scores / (words != PAD).sum(2)).argmax(1)
        return [self._split(text) for text in decoding.texts_of(words[torch.arange(len(words)), best])]

    @torch.no_grad()
    def variants(self, inputs: Inputs, count: int, seed: int) -> list[list[list[Written]]]:
        studies, device = len(inputs.views), inputs.views.device
        step, state = self._writer(inputs, count)
        state = decoding.rows_of(state, torch.arange(studies, device=device).repeat_interleave(count))
        draws = torch.rand(count, self.length, generator=torch.Generator().manual_seed(seed)).to(device)
        words = decoding.sample(
            step, state, draws.repeat(studies, 1), self.settings.temperature, self.settings.top_k
        )
        return [[self._split(text) for text in decoding.texts_of(study)] for study in words.split(count)]

    def read(self, inputs: Inputs, targets: Targets) -> Reading:
        """A sentence's END stands for what follows it: the next mark, or the end of the report."""
        sequence, positions = self._join(targets)
        log_probabilities, attention = self._follow(self.projection(inputs), sequence)
        study = torch.arange(len(sequence), device=sequence.device)[:, None, None]
        real = targets.words != PAD
        return Reading(
            log_probabilities[study, positions] * real,
            None if attention is None else attention[study, positions] * real[..., None, None],
        )

    def _writer(self, inputs: Inputs, rows_per_study: int) -> tuple[Step, State]:
        """`_begin`, with the rule that a word follows every mark, so that no report is empty."""
        free_step, start = self._begin(self.projection(inputs), rows_per_study)

        def step(last: Tensor, state: State) -> tuple[Tensor, State]:
            logits, state = free_step(last, state)
            marked = last > self.last_word
            logits[:, END].masked_fill_(marked, -math.inf)
            logits[:, self.last_word + 1 :].masked_fill_(marked[:, None], -math.inf)
            return logits, state

        return step, start

    def _join(self, targets: Targets) -> tuple[Tensor, Tensor]:
        """Each report as one sequence [B, U], and where in it each target word is: [B, S, T]."""
        real = targets.words != PAD
        positions = real.flatten(1).cumsum(1).view_as(real)
        marks = torch.where(targets.sections > 0, self.last_word + targets.sections, END)
        following = nn.functional.pad(marks[:, 1:], (0, 1), value=END)
        tokens = torch.where(targets.words == END, following[..., None], targets.words)
        sequence = marks.new_full((len(marks), int(positions.max()) + 1), PAD)
        sequence[:, 0] = marks[:, 0]
        sequence[real.nonzero()[:, 0], positions[real]] = tokens[real]
        return sequence, positions

    def _split(self, text: Text) -> list[Written]:
        sentences: list[Written] = []
        section, words = FINDINGS, list[int]()
        for token in text.words:
            if token > self.last_word:
                sentences.append(Written(section, tuple(words), finished=True))
                section, words = max(section, token - self.last_word), []
            else:
                words.append(token)
        sentences.append(Written(section, tuple(words), text.finished))
        return without_repeats(sentence for sentence in sentences if sentence.words)

    def _mean_image(self, seen: Seen) -> Tensor:
        return self.first_state(seen.over_views(seen.regions.mean(2)))


class ImgRnn(WholeReport):
    """A GRU that starts from the mean of the images."""

    decoder_class = SentenceDecoder
    decoder: SentenceDecoder

    def _begin(self, seen: Seen, rows_per_study: int) -> tuple[Step, State]:
        return self.decoder.step, self.decoder.start(self._mean_image(seen))

    def _follow(self, seen: Seen, sequence: Tensor) -> tuple[Tensor, None]:
        return self.decoder(sequence, self.decoder.start(self._mean_image(seen))), None


class ImgAttn(WholeReport):
    """VTI's generator, which attends to the regions at every word, with the mean image for a topic."""

    decoder_class = SentenceGenerator
    decoder: SentenceGenerator

    def _begin(self, seen: Seen, rows_per_study: int) -> tuple[Step, State]:
        return partial(self.decoder.step, self.decoder.look(seen, rows_per_study)), self._start(seen)

    def _follow(self, seen: Seen, sequence: Tensor) -> tuple[Tensor, Tensor]:
        log_probabilities, alpha, text = self.decoder(seen, sequence, self._start(seen))
        return log_probabilities, text.padded(alpha).unflatten(-1, seen.regions.shape[1:3])

    def _start(self, seen: Seen) -> State:
        return self.decoder.start(
            self._mean_image(seen), torch.arange(len(seen.views), device=seen.views.device)
        )
