"""Every reason to refuse an image file. No message quotes the file: it may hold patient data."""

from cxreport.errors import Refusal
from cxreport.settings import Limits

_MESSAGES = {
    "unreadable_file": "The file cannot be opened. Check that it exists, is not a folder, and is readable.",
    "empty_file": "The file is empty. Export the image again.",
    "unsupported_format": "The file is not a DICOM, PNG or JPEG image. Give the radiograph as one of those.",
    "not_an_image": "The DICOM object is a report, an index or the like, not an image. Give the radiograph.",
    "for_processing": "The image is raw detector data (FOR PROCESSING). Give its FOR PRESENTATION image.",
    "multi_frame": "The file holds several frames, and a radiograph has one. Give a single image.",
    "unsupported_encoding": (
        "The image's transfer syntax, colour palette or bit depth is not supported. "
        "Export it uncompressed, in 8 to 16 bits of grey."
    ),
    "truncated": "The file ends before its image does. Copy or export it again.",
    "corrupt": "The file is damaged, and its image cannot be decoded. Copy or export it again.",
    "blank": "The image is blank: nearly every pixel has the same value. Check it in a viewer.",
}


def refusal(code: str) -> Refusal:
    return Refusal(code, _MESSAGES[code])


def check_bytes(count: int, limits: Limits) -> None:
    _check(count, limits.request_megabytes, "megabytes", "request_megabytes")


def check_pixels(count: int, limits: Limits) -> None:
    _check(count, limits.image_megapixels, "megapixels", "image_megapixels")


def _check(count: int, millions: float, unit: str, setting: str) -> None:
    if count > millions * 1e6:
        message = f"The image has over {millions:g} {unit}. Give a smaller one, or raise limits.{setting}."
        raise Refusal("too_large", message)
