"""How one model is trained. Each model has its own copy, so that a change retrains only that model."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from cxreport.settings import Settings

Share = Annotated[float, Field(ge=0, le=1)]
Blocks = NonNegativeInt | Literal["all"]


class FitSettings(Settings):
    epochs: PositiveInt = 30
    """The most passes over the training studies."""
    patience: PositiveInt = 5
    """Stop after this many epochs in which neither the held-out loss nor the clinical score improved."""
    batch: PositiveInt = 32
    """Studies in one update, over all devices together."""
    learning_rate: PositiveFloat = 1e-3
    schedule: Literal["cosine", "constant"] = "cosine"
    """cosine lowers the learning rate to zero over `epochs`."""
    weight_decay: NonNegativeFloat = 0.0
    """With 0 the optimiser is plain Adam, otherwise AdamW."""
    rebalance: PositiveFloat = 1.0
    """How much an abnormal study weighs in the loss, where a normal one weighs 1."""
    drop_lateral: Share = 0.2
    """How often a study is shown without its lateral view, so that the model works without one."""
    drop_indication: Share = 0.3
    encoder: str = ""
    """An encoder for this model alone, in place of encoder.name."""
    fine_tune: Blocks = 0
    """How many of the encoder's last blocks learn too, or "all". It wants a GPU."""
    encoder_learning_rate: PositiveFloat = 3e-5
