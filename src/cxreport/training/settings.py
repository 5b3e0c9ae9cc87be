"""What the training of all models shares. Each model's own settings are its `fit`."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt

from cxreport.settings import Settings


class TrainSettings(Settings):
    seed: NonNegativeInt = 0
    """Of the first weights, the batches and the noise."""
    accelerator: Literal["auto", "cpu", "cuda"] = "auto"
    """auto takes a GPU if there is one."""
    devices: PositiveInt = 1
    """GPUs, or CPU processes, on each node. More than one trains with DDP."""
    nodes: PositiveInt = 1
    """Machines. With more than one, start the train stage on each."""
    precision: Literal["auto", "32-true", "bf16-mixed", "16-mixed"] = "auto"
    """auto is mixed precision on a GPU, and 32-true on a CPU."""
    checkpoint_seconds: NonNegativeFloat = 30
    """The least time between checkpoints, which are written at the end of an epoch."""


class ClassifySettings(Settings):
    normal_left_clean: float = Field(default=0.82, ge=0, le=1)
    """The share of normal training studies to leave with no finding, as far as thresholds up to 0.5 can."""
    other_findings_threshold: float = Field(default=0.4, gt=0, le=0.5)
    """The probability from which a finding beyond CheXpert's, such as a tortuous aorta, is named."""
