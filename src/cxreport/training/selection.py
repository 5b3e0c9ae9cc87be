"""Which epoch to keep, and when to stop. Both are judged on training studies that were set aside."""

from collections.abc import Sequence
from typing import NamedTuple

# An epoch whose loss is this much above another's is still learning to write. Whatever findings it names,
# it names by luck, so its score does not count against the other.
_FLUENCY = 1.1


class Standing(NamedTuple):
    score: float  # the clinical score, or recall in pre-training
    loss: float


def chosen(epochs: Sequence[Standing]) -> int:
    """The best score wins, and the lower loss breaks a tie, such as that of two scores of zero.

    The answer is the last epoch or the answer without it, so only one epoch's weights need be held.
    """
    best = 0
    for index, epoch in enumerate(epochs):
        kept = epochs[best]
        if kept.loss > _FLUENCY * epoch.loss or (epoch.score, -epoch.loss) > (kept.score, -kept.loss):
            best = index
    return best


def epochs_without_gain(epochs: Sequence[Standing]) -> int:
    """The score of a few hundred studies is too noisy to stop on alone, so a falling loss also counts."""
    lowest_loss = min(range(len(epochs)), key=lambda index: epochs[index].loss)
    return len(epochs) - 1 - max(chosen(epochs), lowest_loss)
