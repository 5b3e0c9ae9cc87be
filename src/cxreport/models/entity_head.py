"""Foretells a sentence's entities from its state: equation (8) of the paper on orthogonal states.

Shapes are as in contract.py, with N sentences, H hidden units and E entities.
"""

import zlib
from collections import Counter
from functools import lru_cache
from typing import NamedTuple

import torch
from torch import Tensor, nn

from cxreport.models.contract import Corpus
from cxreport.models.settings import NetworkSettings
from cxreport.text.entities import entities_of
from cxreport.text.vocabulary import Vocabulary

TOP_K = 5  # recall counts the entities among a sentence's likeliest few
VACANT = -1


class EntityScore(NamedTuple):
    loss: Tensor  # [N]
    recalled: Tensor
    wanted: Tensor


class EntityHead(nn.Module):
    def __init__(self, settings: NetworkSettings, entities: int, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.vocabulary = vocabulary
        # [E]: a checksum of each entity's name, so that the list lives in the state dict.
        self.keys = nn.Buffer(torch.full((entities,), VACANT))
        self.hidden = nn.Sequential(nn.Linear(settings.size, settings.size), nn.ReLU())
        self.output = nn.Linear(settings.size, entities)

    @torch.no_grad()
    def prepare(self, corpus: Corpus) -> None:
        """Keeps the commonest entities, and starts from their frequencies."""
        sentences = [sentence for report in corpus.reports for sentence in report]
        counts = Counter(key for words in sentences for key in _keys(tuple(self.vocabulary.decode(words))))
        common = torch.tensor(counts.most_common(len(self.keys)), dtype=torch.long).view(-1, 2)
        self.keys[: len(common)] = common[:, 0]
        self.output.bias[: len(common)] = (common[:, 1] / (len(sentences) + 1)).logit()

    def forward(self, states: Tensor, words: Tensor) -> EntityScore:
        """Scores states [N, H] against the entities of sentences [N, T]."""
        logits = self.output(self.hidden(states)).float().masked_fill(self.keys == VACANT, -30)  # [N, E]
        columns = {key: column for column, key in enumerate(self.keys.tolist())}
        named = [
            (row, columns[key])
            for row, sentence in enumerate(words.tolist())
            for key in _keys(tuple(self.vocabulary.decode(sentence)))
            if key in columns
        ]
        truth = torch.zeros_like(logits)
        truth[[row for row, _ in named], [column for _, column in named]] = 1
        loss = nn.functional.binary_cross_entropy_with_logits(logits, truth, reduction="none").sum(1)
        likeliest = logits.topk(min(TOP_K, len(self.keys))).indices  # Ent_kt: [N, k]
        return EntityScore(loss, truth.gather(1, likeliest).sum(), truth.sum())


@lru_cache(maxsize=2**17)
def _keys(words: tuple[str, ...]) -> tuple[int, ...]:
    return tuple(zlib.crc32(entity.encode()) for entity in entities_of(words))
