"""What every model takes and gives.

Shapes: B studies, V views, K image regions, D feature width, Q indication words, S sentences, T words.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from torch import Tensor, nn

FRONTAL, LATERAL = 1, 2  # in `Inputs.views`, where 0 is padding
FINDINGS, IMPRESSION = 1, 2  # in `Targets.sections`, where 0 is padding


class Inputs(NamedTuple):
    features: Tensor  # [B, V, K, D] float
    views: Tensor  # [B, V] long; every study has at least one view, in any place
    indication: Tensor  # [B, Q] long; all padding where there is none


class Targets(NamedTuple):
    words: Tensor  # [B, S, T] long: a sentence's words, then END, then padding
    sections: Tensor  # [B, S] long
    weights: Tensor  # [B] float: how much each study counts in the loss; 1 on average


class Corpus(NamedTuple):
    """What a model may learn from before its first update. All of it is from the training studies."""

    reports: Sequence[Sequence[Sequence[int]]]  # the word ids of each sentence of each study, without END
    vocabulary: Sequence[str]  # the word for each id
    features: Tensor  # [N, K, D] float: a sample of a few hundred images


class Written(NamedTuple):
    """One sentence as a model wrote it."""

    section: int
    words: tuple[int, ...]  # without END
    finished: bool  # False where the length limit cut it off


class Reading(NamedTuple):
    """How a model sees given sentences. Both tensors are zero at padding."""

    log_probabilities: Tensor  # [B, S, T] float, for each word and END; differentiable in the features
    attention: Tensor | None  # [B, S, T, V, K] float, summing to 1 for each word; None if the model has none


class ReportModel(nn.Module, ABC):
    """All that a model learns is in its state dict, whose shapes follow from `build_model`'s arguments.

    Every parameter takes part in every loss, so DDP need not look for unused ones.
    `write`, `variants` and `read` expect evaluation mode.
    """

    reads_indication: bool = False  # if not, evaluation takes a draft to depend on the images alone
    pretraining_epochs: int = 0

    @abstractmethod
    def prepare(self, corpus: Corpus) -> None:
        """Called once on a new model, before training. The same corpus gives the same result."""

    def pretraining_loss(self, inputs: Inputs, targets: Targets) -> dict[str, Tensor]:
        """Like `loss`, for the first `pretraining_epochs`.

        Training goes on from the epoch with the best held-out recall: summed "recalled" over summed "wanted".
        """
        raise NotImplementedError

    @abstractmethod
    def loss(self, inputs: Inputs, targets: Targets, epoch: float) -> dict[str, Tensor]:
        """The key "loss" is the objective, a mean over studies. The other keys are logged."""

    @abstractmethod
    def write(self, inputs: Inputs) -> list[list[Written]]:
        """The single best report for each study. A study's report depends on nothing but that study."""

    @abstractmethod
    def variants(self, inputs: Inputs, count: int, seed: int) -> list[list[list[Written]]]:
        """`count` sampled reports for each study, which depend on nothing but that study and the seed."""

    @abstractmethod
    def read(self, inputs: Inputs, targets: Targets) -> Reading:
        """Follows the given sentences word by word, knowing only what `write` knows."""
