"""PNG and JPEG files."""

from typing import BinaryIO

import imagecodecs
import numpy as np
from PIL import ImageOps
from PIL.ImageFile import ImageFile
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile

from cxreport.imaging.radiograph import Tags
from cxreport.imaging.refusals import check_pixels, refusal
from cxreport.imaging.rendering import Codes
from cxreport.settings import Limits

_PNG, _JPEG = b"\x89PNG\r\n\x1a\n", b"\xff\xd8\xff"


def is_raster(head: bytes) -> bool:
    return head.startswith((_PNG, _JPEG))


def parse(stream: BinaryIO) -> ImageFile:
    """Reads the header. This is not Image.open, which has a pixel limit of its own."""
    is_png = stream.read(len(_PNG)) == _PNG
    stream.seek(0)
    return PngImageFile(stream) if is_png else JpegImageFile(stream)


def tags_of(image: ImageFile) -> Tags:
    return Tags(pixel_count=image.height * image.width)


def decode(image: ImageFile, stream: BinaryIO, size: int, limits: Limits) -> Codes:
    """The grey values, turned as a viewer would turn them."""
    check_pixels(image.height * image.width, limits)
    if getattr(image, "n_frames", 1) > 1:
        raise refusal("multi_frame")
    if image.mode != "I;16" and ";16" in str(image.tile[0].args):  # Pillow keeps 8 bits of 16-bit colour
        stream.seek(0)
        return imagecodecs.png_decode(stream.read())[..., 0]
    image.draft("L", (2 * size, 2 * size))  # a large JPEG is decoded at a half, a quarter or an eighth
    try:
        ImageOps.exif_transpose(image, in_place=True)
    except OSError as error:
        raise refusal("truncated" if "truncated" in str(error).lower() else "corrupt") from None
    return np.asarray(image if image.mode in ("L", "I;16") else image.convert("L"))
