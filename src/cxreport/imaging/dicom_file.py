"""Parsing a DICOM file as real devices write it, without a word of it reaching a log."""

import io
import logging
import math
import warnings
import zlib
from collections.abc import MutableSequence
from typing import Any, BinaryIO

from pydicom import Dataset, config, dcmread, filereader, uid
from pydicom.dataelem import RawDataElement

from cxreport.imaging.refusals import check_bytes, refusal
from cxreport.settings import Limits

# Without the preamble, a file opens with the group of its first tag: 0002 or 0008, in either byte order.
_BARE_STARTS = (b"\x02\x00", b"\x08\x00", b"\x00\x08")
_SYNTAX_OF_ENCODING = {
    (True, True): uid.ImplicitVRLittleEndian,
    (False, True): uid.ExplicitVRLittleEndian,
    (False, False): uid.ExplicitVRBigEndian,
}
_PLAIN_SYNTAXES = (uid.ImplicitVRLittleEndian, uid.ExplicitVRLittleEndian)
_FOR_PROCESSING = (
    uid.DigitalXRayImageStorageForProcessing,
    uid.DigitalMammographyXRayImageStorageForProcessing,
    uid.DigitalIntraOralXRayImageStorageForProcessing,
)


def is_dicom(head: bytes) -> bool:
    return head[128:132] == b"DICM" or head.startswith(_BARE_STARTS)


def parse(stream: BinaryIO, limits: Limits, *, pixels: bool) -> Dataset:
    _silence_pydicom()
    has_preamble = filereader.read_preamble(stream, force=True) is not None
    meta = filereader.read_dataset(stream, False, True, stop_when=lambda tag, *_: tag.group != 2)
    if text(meta, "MediaStorageSOPClassUID") == uid.MediaStorageDirectoryStorage:
        raise refusal("not_an_image")
    syntax = text(meta, "TransferSyntaxUID")
    if syntax == uid.DeflatedExplicitVRLittleEndian:
        _check_inflated_size(stream, limits)
    stream.seek(0)
    if pixels and isinstance(stream, io.BytesIO) and syntax in _PLAIN_SYNTAXES:
        dataset = _read_in_place(stream)
    else:
        dataset = dcmread(stream, force=True, stop_before_pixels=not pixels)
    if not (has_preamble or meta or "SOPClassUID" in dataset or "Rows" in dataset):
        raise refusal("unsupported_format")
    if not syntax:
        dataset.file_meta.TransferSyntaxUID = uncompressed_syntax(dataset)
    return dataset


def uncompressed_syntax(dataset: Dataset) -> uid.UID:
    """The one whose encoding the data set was read in."""
    implicit, little_endian = dataset.original_encoding
    return _SYNTAX_OF_ENCODING[bool(implicit), bool(little_endian)]


def is_for_processing(dataset: Dataset) -> bool:
    intent = text(dataset, "PresentationIntentType").upper()
    return sop_class(dataset) in _FOR_PROCESSING or intent == "FOR PROCESSING"


def check_is_one_finished_image(dataset: Dataset) -> None:
    kind = uid.UID(sop_class(dataset))
    if is_for_processing(dataset):
        raise refusal("for_processing")
    if (number(dataset, "NumberOfFrames") or 1) > 1:
        raise refusal("multi_frame")
    if "FloatPixelData" in dataset or "DoubleFloatPixelData" in dataset:
        raise refusal("unsupported_encoding")
    if not dataset.get("PixelData"):
        cut_short = "Image Storage" in kind.name or "Rows" in dataset or "SOPInstanceUID" not in dataset
        raise refusal("truncated" if cut_short else "not_an_image")


def sop_class(dataset: Dataset) -> str:
    return text(dataset, "SOPClassUID") or text(dataset.file_meta, "MediaStorageSOPClassUID")


def values(dataset: Dataset, key: str | int) -> list[Any]:
    """An element's values or a sequence's items. One that is absent, empty or malformed has none."""
    try:
        value = dataset[key].value
    except Exception:  # pydicom converts a value when it is first asked for, and fails in many ways
        return []
    items = value if isinstance(value, MutableSequence) else [value]
    return [item for item in items if item is not None and item != ""]


def text(dataset: Dataset, keyword: str) -> str:
    return " ".join(map(str, values(dataset, keyword))).strip()


def number(dataset: Dataset, keyword: str) -> float | None:
    """The first value, if it is a finite number."""
    try:
        value = float(values(dataset, keyword)[0])
    except IndexError, TypeError, ValueError:
        return None
    return value if math.isfinite(value) else None


def _read_in_place(stream: io.BytesIO) -> Dataset:
    """Pixel Data over a megabyte becomes a view of the caller's bytes, where pydicom would copy it."""
    dataset = dcmread(stream, force=True, defer_size="1 MB")
    raw = dataset.get_item("PixelData", keep_deferred=True)
    if isinstance(raw, RawDataElement) and raw.value is None:
        view: Any = memoryview(stream.getvalue())[raw.value_tell : raw.value_tell + raw.length]
        dataset["PixelData"] = raw._replace(value=view)
    return dataset


def _check_inflated_size(stream: BinaryIO, limits: Limits) -> None:
    """pydicom inflates the whole data set at once, whatever its size."""
    inflater = zlib.decompressobj(-zlib.MAX_WBITS)
    size = 0
    while not inflater.eof:
        piece = stream.read(4096)  # inflates to 4 MB at most
        if not piece:
            raise refusal("truncated")
        size += len(inflater.decompress(piece))
        check_bytes(size, limits)


def _silence_pydicom() -> None:
    """It quotes any value that it dislikes, such as a birth date. Redone, since others reset these."""
    config.settings.reading_validation_mode = config.IGNORE
    logging.getLogger("pydicom").setLevel(logging.CRITICAL)
    warnings.filterwarnings("ignore", module="pydicom")
