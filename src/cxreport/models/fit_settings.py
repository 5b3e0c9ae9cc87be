"""How one model is trained. Each model has its own copy, so that a change retrains only that model."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from cxreport.settings import Settings

Share = Annotated[float, Field(ge=0, le=1)]
Blocks = NonNegativeInt | Literal["all"]


class FitSettings(Settings):
    epochs: PositiveInt = 9
    """The most passes over the training studies."""
    patience: PositiveInt = 5
    """Stop after this many epochs in which neither the held-out loss nor the clinical score improved."""
    batch: PositiveInt = 16
    """Studies in one update, over all devices together."""
    learning_rate: PositiveFloat = 4e-3
    """At the start. The schedule may lower it."""
    schedule: Literal["cosine", "constant"] = "cosine"
    """cosine lowers the learning rate to zero over `epochs`."""
    weight_decay: NonNegativeFloat = 0.1
    """With 0 the optimiser is plain Adam, otherwise AdamW."""
    rebalance: PositiveFloat = 1.0
    """How much an abnormal study weighs in the loss, where a normal one weighs 1."""
    drop_lateral: Share = 0.2
    """How often a study is shown without its lateral view, so that the model works without one."""
    drop_indication: Share = 0.3
    """The same for its indication."""
    encoder: str = ""
    """An encoder for this model alone, in place of encoder.name."""
    fine_tune: Blocks = 0
    """How many of the encoder's last blocks learn too, or "all". It wants a GPU."""
    encoder_learning_rate: PositiveFloat = 3e-5
    """For the blocks of fine_tune."""
