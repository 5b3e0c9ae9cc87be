"""Which encoder sees the images."""

from typing import Literal

from pydantic import Field, PositiveInt

from cxreport.settings import Settings


class EncoderSettings(Settings):
    name: str = "densenet121.tv_in1k"
    """A timm model's name, or a folder that holds its config.json and model.safetensors."""
    pretrained: bool = True
    """With false the weights are random, and nothing is downloaded."""
    size: int = Field(224, ge=32)
    """The side of the encoder's input, in pixels."""
    grid: PositiveInt = 7
    """The most image regions along a side. A finer feature map is averaged down to this."""
    precision: Literal["float32", "bfloat16"] = "float32"
    """Serving uses the same. bfloat16 is faster where the processor supports it, and far slower elsewhere."""
