"""The image encoder: any timm CNN or vision transformer, as a square grid of region features."""

import json
import math
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn import functional as F

from cxreport.errors import CxreportError, check_format
from cxreport.models.dinov2 import Dinov2
from cxreport.models.encoder_settings import EncoderSettings

FORMAT = 1
ENCODER_FILE = "encoder.safetensors"


@dataclass(frozen=True)
class Blueprint:
    """All that is needed, beside the weights, to rebuild an encoder offline."""

    architecture: str
    arguments: dict[str, Any]  # for timm.create_model
    mean: list[float]
    std: list[float]
    size: int
    precision: str
    grid: int
    width: int

    @property
    def shape(self) -> tuple[int, int]:
        """[K, D] of one image's features."""
        return self.grid**2, self.width

    @classmethod
    def read(cls, file: Path) -> Self:
        """Reads only the file's header, and does not import timm, which takes seconds."""
        with safe_open(file, "pt") as opened:
            fields = json.loads(opened.metadata()["blueprint"])
        check_format(file, fields.pop("format"), FORMAT)
        return cls(**fields)


class Encoder(nn.Module):
    def __init__(self, network: Any, blueprint: Blueprint) -> None:
        super().__init__()
        self.network = network.to(memory_format=torch.channels_last)
        self.blueprint = blueprint
        self.grid, self.width = blueprint.grid, blueprint.width
        self.mean = nn.Buffer(255 * torch.tensor(blueprint.mean).view(1, -1, 1, 1), persistent=False)
        self.std = nn.Buffer(255 * torch.tensor(blueprint.std).view(1, -1, 1, 1), persistent=False)
        self.eval()

    @classmethod
    def create(cls, settings: EncoderSettings) -> Self:
        """The same settings give the same weights, random ones included."""
        from cxreport.models.backbones import backbone

        network, architecture, arguments = backbone(settings)
        mean, std = (list(network.pretrained_cfg[name]) for name in ("mean", "std"))
        try:
            with torch.no_grad():
                blank = torch.zeros(1, len(mean), settings.size, settings.size)
                _, width, side, _ = _feature_map(network.eval(), blank).shape
        except (RuntimeError, AssertionError) as error:
            raise CxreportError(
                f"The encoder {settings.name} cannot take images of {settings.size} pixels. "
                f"Set encoder.size to its own, {network.pretrained_cfg['input_size'][-1]}."
            ) from error
        grid = min(side, settings.grid)
        return cls(
            network,
            Blueprint(architecture, arguments, mean, std, settings.size, settings.precision, grid, width),
        )

    @classmethod
    def load(cls, file: Path, *, to_unfreeze: bool = False) -> Self:
        """Only timm's own networks can be unfrozen."""
        blueprint = Blueprint.read(file)
        with torch.random.fork_rng(devices=[]):
            network = None if to_unfreeze else Dinov2.instead_of(blueprint.architecture, blueprint.arguments)
            if network is None:
                import timm

                network = timm.create_model(blueprint.architecture, **blueprint.arguments)
        encoder = cls(network, blueprint)
        encoder.load_state_dict(load_file(file))
        return encoder

    def frozen_on(self, device: torch.device | str) -> Self:
        """For `features` alone: the weights that autocast would round for each image are rounded now."""
        self.to(device).requires_grad_(False)
        if self._in_bfloat16:
            for layer in self.modules():
                if isinstance(layer, nn.Linear | nn.Conv2d):
                    layer.bfloat16()
        return self

    def save(self, file: Path) -> None:
        weights = {name: tensor.cpu().contiguous() for name, tensor in self.state_dict().items()}
        save_file(weights, file, {"blueprint": json.dumps({"format": FORMAT, **asdict(self.blueprint)})})

    def forward(self, pixels: Tensor) -> Tensor:
        """[N, H, W] from 0 to 255 -> [N, K, D], with the regions row by row."""
        size = self.blueprint.size
        images = F.interpolate(pixels[:, None].float(), (size, size), mode="bilinear", antialias=True)
        images = ((images - self.mean) / self.std).contiguous(memory_format=torch.channels_last)
        maps = F.adaptive_avg_pool2d(_feature_map(self.network, images).float(), self.grid)
        return maps.flatten(2).transpose(1, 2)

    @torch.inference_mode()
    def features(self, pixels: np.ndarray) -> np.ndarray:
        """uint8 [N, H, W] -> float16 [N, K, D]. Training stores these, and serving computes them anew."""
        device = self.mean.device
        with torch.autocast(device.type, torch.bfloat16, enabled=self._in_bfloat16):
            features = self(torch.tensor(pixels, device=device)).half()
        if not features.isfinite().all():
            raise CxreportError(
                f"The encoder {self.blueprint.architecture} gave features that are not finite in float16. "
                "Check its weights, or choose another encoder.name."
            )
        return features.contiguous().cpu().numpy()

    def unfreeze(self, blocks: int | str) -> None:
        """Lets only the last blocks learn, or "all". The final normalisation goes with the last block."""
        from timm.models import group_parameters

        # What remains of a classifier head takes no part in the features, and would stall DDP.
        self.requires_grad_(True)
        self(self.mean.new_zeros(1, 1, 1)).sum().backward()
        used = [
            [parameter for parameter in group if parameter.grad is not None]
            for group in group_parameters(self.network, self.network.group_matcher(), True).values()
        ]
        self.requires_grad_(False).zero_grad()

        unfrozen = 0
        for group in reversed(used):
            if unfrozen == blocks:
                break
            unfrozen += any(parameter.ndim > 1 for parameter in group)
            for parameter in group:
                parameter.requires_grad_(True)

    @property
    def _in_bfloat16(self) -> bool:
        """Only where the hardware has it. Emulated, it is far slower than float32."""
        if self.blueprint.precision == "float32":
            return False
        if self.mean.is_cuda:
            return torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.cpu._is_avx512_bf16_supported()


def best_device() -> str:
    return "cuda" if torch.cuda.is_available() else "cpu"


def _feature_map(network: Any, images: Tensor) -> Tensor:
    """[N, D, side, side], from any of timm's three layouts."""
    features: Tensor = network.forward_features(images)
    if features.ndim == 3:  # a transformer's tokens: class and register tokens, then the patches
        side = math.isqrt(features.shape[1] - getattr(network, "num_prefix_tokens", 0))
        return features[:, -(side**2) :].transpose(1, 2).unflatten(2, (side, side))
    return features if features.shape[1] == network.num_features else features.permute(0, 3, 1, 2)
