"""An image file as a picture that a browser can show."""

import io
import math
from pathlib import Path

from PIL import Image

from cxreport.errors import Refusal
from cxreport.gateway.decoder import Decoder, DecoderStopped
from cxreport.imaging.read import read_radiograph, read_tags
from cxreport.imaging.settings import PixelRecipe
from cxreport.settings import Limits

LONGEST_SIDE = 1536


class Previews:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._decoder = Decoder()

    async def of(self, file: Path) -> bytes:
        try:
            return await self._decoder.run(as_png, file, self._limits)
        except DecoderStopped as error:
            raise Refusal("no_preview", "The decoder stopped on this file. View it in the PACS.") from error


def as_png(file: Path, limits: Limits) -> bytes:
    """In the greys that the file's own header asks for, and in its own proportions."""
    side = min(max(math.isqrt(read_tags(file, limits).pixel_count), 32), LONGEST_SIDE)
    radiograph = read_radiograph(file, PixelRecipe(size=side, rendering="presentation"), limits)
    scale = min(LONGEST_SIDE / max(radiograph.rows, radiograph.columns), 1)
    size = (max(round(radiograph.columns * scale), 1), max(round(radiograph.rows * scale), 1))
    picture = Image.fromarray(radiograph.pixels).resize(size, Image.Resampling.BICUBIC)
    picture.save(png := io.BytesIO(), "PNG", compress_level=1)
    return png.getvalue()
