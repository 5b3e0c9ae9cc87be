"""Small changes of position and exposure. Nothing is mirrored: a report names the left and the right."""

import math

import torch
from torch import Tensor
from torch.nn import functional as F

_DEGREES, _ZOOM, _SHIFT, _GAMMA = 7, 0.08, 0.04, 0.25


def augment(pixels: Tensor) -> Tensor:
    """[N, H, W] from 0 to 255, each image in its own way."""
    with torch.autocast(pixels.device.type, enabled=False):
        turn, zoom, across, down, gamma = 2 * torch.rand(5, len(pixels), device=pixels.device) - 1
        angle, scale = turn * math.radians(_DEGREES), 1 + zoom * _ZOOM
        cos, sin = scale * angle.cos(), scale * angle.sin()
        # A grid spans 2, from -1 to 1. The determinant is the square of `scale`, so never negative.
        matrices = torch.stack([cos, -sin, across * 2 * _SHIFT, sin, cos, down * 2 * _SHIFT], dim=1)
        images = pixels[:, None] / 255
        grid = F.affine_grid(matrices.view(-1, 2, 3), list(images.shape), align_corners=False)
        moved = F.grid_sample(images, grid, align_corners=False)[:, 0]
        return 255 * moved ** (gamma * _GAMMA).exp()[:, None, None]
