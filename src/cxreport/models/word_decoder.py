"""What all recurrent decoders share: their words, and teacher forcing with no work on padding."""

from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor, nn

from cxreport.models.contract import Corpus
from cxreport.models.decoding import State, rows_of
from cxreport.models.settings import NetworkSettings
from cxreport.models.word_vectors import read_word_vectors
from cxreport.text.vocabulary import END, PAD, START


class Packed:
    """The W real words of padded texts [N, T], text by text."""

    def __init__(self, words: Tensor) -> None:
        real = words != PAD
        self.shape = words.shape
        self.row, self.position = real.nonzero(as_tuple=True)
        self.words = words[self.row, self.position]
        self.previous = nn.functional.pad(words, (1, 0), value=START)[self.row, self.position]
        # With the longest text first, the texts still running at any position are the first few.
        self._longest_first = real.sum(1).argsort(descending=True, stable=True)
        self._by_position = (self.position * len(words) + self._longest_first.argsort()[self.row]).argsort()
        self._running: list[int] = self.position.bincount().tolist()

    def run(self, cell: Callable[..., State], inputs: Tensor, state: State) -> Tensor:
        """Runs a recurrent cell along each text, from its row of `state`: [W, E] gives [W, H]."""
        state = rows_of(state, self._longest_first)
        outputs = []
        for column in inputs.index_select(0, self._by_position).split(self._running):
            state = cell(column, tuple(part[: len(column)] for part in state))
            outputs.append(state[0])
        return torch.cat(outputs).index_select(0, self._by_position.argsort())

    def padded(self, values: Tensor) -> Tensor:
        """[W, ...] as [N, T, ...], with zeros for padding."""
        return values.new_zeros(*self.shape, *values.shape[1:]).index_put((self.row, self.position), values)


class WordDecoder(nn.Module):
    def __init__(self, settings: NetworkSettings, words: int) -> None:
        super().__init__()
        self.word_vectors = settings.word_vectors
        self.embedding = nn.Embedding(words, settings.word_size)
        self.reminder = nn.Linear(settings.size, settings.word_size, bias=False) if settings.remind else None
        self.dropout = nn.Dropout(settings.dropout)
        self.output = nn.Linear(settings.size, words)

    @torch.no_grad()
    def prepare(self, corpus: Corpus) -> None:
        """Starts from the words' frequencies, and from their vectors where the user has named a file."""
        ids = [word for report in corpus.reports for sentence in report for word in (*sentence, END)]
        counts = torch.tensor(ids).bincount(minlength=self.output.out_features) + 1
        self.output.bias.copy_((counts / counts.sum()).log())
        if self.word_vectors:
            file = Path(self.word_vectors).expanduser()
            known, vectors = read_word_vectors(file, corpus.vocabulary, self.embedding.embedding_dim)
            # Scaled like the random vectors that the other words keep.
            self.embedding.weight[known] = torch.from_numpy(vectors / vectors.std()).to(self.embedding.weight)

    def _reminder_of(self, start: Tensor) -> Tensor:
        """What is added to each word's embedding."""
        return self.reminder(start) if self.reminder else start.new_zeros(len(start), 1)

    def _log_probabilities(self, hidden: Tensor, text: Packed) -> Tensor:
        logits = self.output(self.dropout(hidden)).float()
        return text.padded(-nn.functional.cross_entropy(logits, text.words, reduction="none"))
