"""The layers that several models share. Shapes are as in contract.py, with H the hidden size."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from cxreport.models.contract import Inputs
from cxreport.models.settings import NetworkSettings
from cxreport.text.vocabulary import PAD


class Seen(NamedTuple):
    regions: Tensor  # [B, V, K, H], zero at padding
    views: Tensor  # [B, V] bool

    def flat(self) -> tuple[Tensor, Tensor]:
        """The regions of all views as one set, [B, V * K, H], and which of them are real."""
        return self.regions.flatten(1, 2), self.views.repeat_interleave(self.regions.size(2), dim=1)

    def over_views(self, images: Tensor) -> Tensor:
        """The mean of [B, V, H] over the real views."""
        return (images * self.views[..., None]).sum(1) / self.views.sum(1, keepdim=True)


class RegionProjection(nn.Module):
    """Standardises the encoder's features, projects them, and marks each region with its view and place."""

    def __init__(self, settings: NetworkSettings, feature_width: int, regions: int) -> None:
        super().__init__()
        self.mean = nn.Buffer(torch.zeros(regions, feature_width))
        self.scale = nn.Buffer(torch.ones(feature_width))
        self.dropout = nn.Dropout(settings.feature_dropout)
        self.linear = nn.Linear(feature_width, settings.size)
        # A gain survives pooling, where an added position would not. Each channel starts out
        # leaning to a direction of its own, so that left differs from right from the first update.
        side = math.ceil(math.sqrt(regions))
        places = torch.cartesian_prod(*[torch.linspace(-1, 1, side)] * 2)[:regions]
        self.gain = nn.Parameter(1 + places @ torch.randn(2, 2, settings.size))  # [frontal or lateral, K, H]

    def prepare(self, features: Tensor) -> None:
        features = features.float()
        self.mean.copy_(features.mean(0))
        spread = (features - features.mean(0)).square().mean((0, 1)).sqrt()
        # The floor keeps a channel that hardly ever fires from shouting when it does.
        self.scale.copy_(1 / (spread + 0.1 * spread.mean() + 1e-3))

    def forward(self, inputs: Inputs) -> Seen:
        views = inputs.views > 0
        images = inputs.features[views]  # [N, K, D]
        scale = self.dropout(self.scale.expand(len(images), 1, -1))
        projected = self.linear((images - self.mean) * scale)
        projected = projected * self.gain.index_select(0, inputs.views[views] - 1)
        regions = projected.new_zeros(*views.shape, *projected.shape[1:])
        return Seen(regions.index_put_((views,), projected), views)


class TokenTransformer(nn.Module):
    """A Transformer that is read only at a special token, and there one attention head at a time.

    So its last layer computes that token alone, and keys need no projection: q . Wx is (W'q) . x.
    """

    def __init__(self, size: int, heads: int, layers: int, dropout: float) -> None:
        super().__init__()
        self.token = nn.Parameter(torch.randn(1, 1, size) * 0.02)  # a large one saturates attention early
        self.earlier = nn.ModuleList(
            nn.TransformerEncoderLayer(size, math.gcd(size, 8), size, dropout, batch_first=True)
            for _ in range(layers - 1)
        )
        self.queries = nn.Linear(size, heads * size)

    def forward(self, items: Tensor, real: Tensor) -> Tensor:
        """[N, R, H] and [N, R] give what each head gathered: [N, heads, H]."""
        count, _, size = items.shape
        items = torch.cat([self.token.expand(count, 1, size), items], dim=1)
        padding = ~nn.functional.pad(real, (1, 0), value=True)
        for layer in self.earlier:
            items = layer(items, src_key_padding_mask=padding)
        queries = self.queries(items[:, 0] if self.earlier else self.token[0]).unflatten(1, (-1, size))
        scores = queries @ items.mT / math.sqrt(size)
        return scores.masked_fill(padding[:, None], -math.inf).softmax(-1) @ items


class FeedForward(nn.Module):
    """The second half of a Transformer layer."""

    def __init__(self, size: int, dropout: float) -> None:
        super().__init__()
        self.network = nn.Sequential(
            nn.Linear(size, 2 * size), nn.ReLU(), nn.Dropout(dropout), nn.Linear(2 * size, size)
        )
        self.norm = nn.LayerNorm(size)

    def forward(self, gathered: Tensor) -> Tensor:
        return self.norm(gathered + self.network(gathered))


class TextTransformer(nn.Module):
    """One vector for each text, which may be empty."""

    HEADS = 4

    def __init__(self, settings: NetworkSettings, layers: int) -> None:
        super().__init__()
        size = settings.size
        self.widen = nn.Identity() if settings.word_size == size else nn.Linear(settings.word_size, size)
        self.transformer = TokenTransformer(size, self.HEADS, layers, settings.dropout)
        self.join = nn.Linear(self.HEADS * size, size)
        self.feed_forward = FeedForward(size, settings.dropout)

    def forward(self, words: Tensor, embedding: nn.Embedding) -> Tensor:
        """[N, T] gives [N, H]."""
        embedded = self.widen(embedding(words))
        heads = self.transformer(embedded + _positions(embedded), words != PAD)
        return self.feed_forward(self.join(heads.flatten(1)))


def _positions(embedded: Tensor) -> Tensor:
    """Sines and cosines of each word's position: [T, H]."""
    _, length, size = embedded.shape
    channel = torch.arange(size, device=embedded.device)
    angles = torch.arange(length, device=embedded.device)[:, None] / 10_000 ** (channel // 2 * 2 / size)
    return (angles + channel % 2 * math.pi / 2).sin()
