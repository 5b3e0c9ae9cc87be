"""What every model takes and gives.

Shapes: B studies, V views, K image regions, D feature width, Q indication words, S sentences, T words.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

from torch import Tensor, nn

FRONTAL, LATERAL = 1, 2  # in `Inputs.views`, where 0 is padding
FINDINGS, IMPRESSION = 1, 2  # in `Targets.sections`, where 0 is padding


class Inputs(NamedTuple):
    features: Tensor  # [B, V, K, D] float
    views: Tensor  # [B, V] long
    indication: Tensor  # [B, Q] long; all padding where there is none


class Targets(NamedTuple):
    words: Tensor  # [B, S, T] long: a sentence's words, then END, then padding
    sections: Tensor  # [B, S] long


@dataclass(frozen=True)
class Written:
    """One sentence as a model wrote it."""

    section: int
    words: tuple[int, ...]  # without END
    finished: bool  # False where the length limit cut it off


class ReportModel(nn.Module, ABC):
    reads_indication: bool

    @abstractmethod
    def loss(self, inputs: Inputs, targets: Targets, epoch: float) -> dict[str, Tensor]:
        """The key "loss" is the objective, a mean over studies. The other keys are logged."""

    @abstractmethod
    def write(self, inputs: Inputs) -> list[list[Written]]:
        """The single best report for each study. A study's report depends on nothing but that study."""
