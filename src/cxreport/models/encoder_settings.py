"""Which encoder sees the images."""

from typing import Literal

from pydantic import Field, PositiveInt

from cxreport.settings import Settings


class EncoderSettings(Settings):
    name: str = "vit_small_patch14_dinov2.lvd142m"
    """A timm model's name, or a folder that holds its config.json and model.safetensors."""
    pretrained: bool = True
    """With false the weights are random, and nothing is downloaded."""
    size: int = Field(224, ge=32)
    """The side of the encoder's input, in pixels."""
    transformer_blocks: PositiveInt = 8
    """A vision transformer is cut off after this many blocks. Its last ones add time, not radiology."""
    grid: PositiveInt = 8
    """The most image regions along a side. A finer feature map is averaged down to this."""
    precision: Literal["auto", "float32"] = "auto"
    """auto computes in bfloat16 on hardware that has it, which is over twice as fast, and else in float32."""
