"""The default encoder's forward pass without timm, whose import is half of a cold `cxreport predict`.

It reads timm's weights under timm's names, and in float32 gives the same bits.
Shapes: N images, H heads, T tokens, D width.
"""

from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.nn import functional as F

ARCHITECTURE = "vit_small_patch14_dinov2"
_PATCH, _WIDTH, _HEADS = 14, 384, 6


class Dinov2(nn.Module):
    num_prefix_tokens = 1

    def __init__(self, size: int, depth: int) -> None:
        super().__init__()
        self.patch_embed = nn.ModuleDict({"proj": nn.Conv2d(3, _WIDTH, _PATCH, stride=_PATCH)})
        self.cls_token = nn.Parameter(torch.empty(1, 1, _WIDTH))
        self.pos_embed = nn.Parameter(torch.empty(1, 1 + (size // _PATCH) ** 2, _WIDTH))
        self.blocks = nn.Sequential(*(_Block() for _ in range(depth)))
        self.norm = _norm()

    @classmethod
    def instead_of(cls, architecture: str, arguments: dict[str, Any]) -> Self | None:
        """None unless `timm.create_model` would build this very network."""
        untagged = architecture.partition(".")[0]
        if untagged != ARCHITECTURE or arguments.keys() - {"img_size", "depth", "num_classes"}:
            return None
        return cls(arguments["img_size"], arguments.get("depth", 12))

    def forward_features(self, images: Tensor) -> Tensor:
        """[N, 3, size, size] -> [N, T, D]: the class token, then the patches row by row."""
        patches = self.patch_embed["proj"](images).flatten(2).mT
        tokens = torch.cat([self.cls_token.expand(len(images), -1, -1), patches], dim=1)
        return self.norm(self.blocks(tokens + self.pos_embed))


class _Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm1, self.norm2 = _norm(), _norm()
        self.attn = nn.ModuleDict({"qkv": nn.Linear(_WIDTH, 3 * _WIDTH), "proj": nn.Linear(_WIDTH, _WIDTH)})
        self.mlp = nn.ModuleDict({"fc1": nn.Linear(_WIDTH, 4 * _WIDTH), "fc2": nn.Linear(4 * _WIDTH, _WIDTH)})
        self.ls1, self.ls2 = (nn.ParameterDict({"gamma": torch.empty(_WIDTH)}) for _ in range(2))

    def forward(self, tokens: Tensor) -> Tensor:
        heads = self.attn["qkv"](self.norm1(tokens)).unflatten(2, (3, _HEADS, -1)).permute(2, 0, 3, 1, 4)
        attended = _attend(*heads).transpose(1, 2).flatten(2)
        tokens = tokens + self.attn["proj"](attended) * self.ls1["gamma"]
        hidden = F.gelu(self.mlp["fc1"](self.norm2(tokens)))
        return tokens + self.mlp["fc2"](hidden) * self.ls2["gamma"]


def _attend(queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    """Each is [N, H, T, D / H]. In bfloat16 on a CPU, plain products take half the fused kernel's time."""
    if not (queries.is_cpu and queries.dtype == torch.bfloat16):
        return F.scaled_dot_product_attention(queries, keys, values)
    # The softmax ignores what all keys share. Without that part, the scores are small enough for bfloat16.
    keys = keys - keys.mean(dim=2, keepdim=True)
    return (queries * queries.size(-1) ** -0.5 @ keys.mT).softmax(dim=-1) @ values


def _norm() -> nn.LayerNorm:
    return nn.LayerNorm(_WIDTH, eps=1e-6)
