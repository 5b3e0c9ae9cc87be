"""From Pixel Data, in any usual transfer syntax, to the stored bits of each pixel."""

import struct
from typing import Any

import imagecodecs
import numpy as np
from numpy.typing import NDArray
from pydicom import Dataset, uid
from pydicom.encaps import get_frame
from pydicom.pixels.decoders.base import get_decoder

from cxreport.imaging.dicom_file import text
from cxreport.imaging.refusals import check_pixels, refusal
from cxreport.imaging.rendering import Codes
from cxreport.settings import Limits

_JPEG_2000_START = b"\xff\x4f\xff\x51"
_JPEG_2000_THREADS = 4  # it is by far the slowest to decode, and threads change no pixel
_END = b"\xff\xd9"  # of JPEG, JPEG-LS and JPEG 2000 alike; coded data never holds these two bytes
_JPEG_FRAME_MARKERS = {0xC0, 0xC1, 0xC2, 0xC3, 0xF7}


def decode(dataset: Dataset, limits: Limits) -> Codes:
    samples = dataset.setdefault("SamplesPerPixel", 1).value
    shape = (dataset.Rows, dataset.Columns, samples)
    check_pixels(dataset.Rows * dataset.Columns, limits)
    has_palette = text(dataset, "PhotometricInterpretation") == "PALETTE COLOR"
    if has_palette or samples not in (1, 3) or dataset.BitsAllocated not in (8, 16):
        raise refusal("unsupported_encoding")
    # A radiograph saved in colour is still grey, so the first sample is the picture, in RGB as in YBR.
    pixels = _decode(dataset, shape).reshape(shape)[..., 0]
    if pixels.itemsize > 2:  # a codestream states its own depth
        raise refusal("unsupported_encoding")
    return pixels.astype(f"u{pixels.itemsize}", copy=False)


def _decode(dataset: Dataset, shape: tuple[int, int, int]) -> NDArray[np.integer]:
    syntax = dataset.file_meta.TransferSyntaxUID
    if syntax in uid.UncompressedTransferSyntaxes:
        return _uncompressed(dataset, shape)
    if syntax == uid.RLELossless:
        return _run_lengths(_frame(dataset), shape, np.dtype(f"u{dataset.BitsAllocated // 8}"))
    if syntax in uid.JPEG2000TransferSyntaxes:
        stream = _checked_jpeg_2000(_frame(dataset), shape)
        return imagecodecs.jpeg2k_decode(stream, planar=False, numthreads=_JPEG_2000_THREADS)
    if syntax in uid.JPEGLSTransferSyntaxes:
        return imagecodecs.jpegls_decode(_checked_jpeg(_frame(dataset), shape))
    if syntax in uid.JPEGTransferSyntaxes:
        return imagecodecs.jpeg8_decode(_checked_jpeg(_frame(dataset), shape))
    raise refusal("unsupported_encoding")


def _frame(dataset: Dataset) -> bytes:
    return get_frame(dataset.PixelData, 0, number_of_frames=1)


def _uncompressed(dataset: Dataset, shape: tuple[int, int, int]) -> NDArray[np.integer]:
    rows, columns, samples = shape
    stored_samples = 2 if text(dataset, "PhotometricInterpretation") == "YBR_FULL_422" else samples
    if len(dataset.PixelData) < rows * columns * stored_samples * dataset.BitsAllocated // 8:
        raise refusal("truncated")
    # Every bit is kept here, as an unsigned number. What the bits mean is decided in dicom_tones.
    options: dict[str, Any] = {
        "bits_stored": dataset.BitsAllocated,
        "pixel_representation": 0,
        "view_only": True,
    }
    if samples == 1:
        options["photometric_interpretation"] = "MONOCHROME2"
    return get_decoder(dataset.file_meta.TransferSyntaxUID).as_array(dataset, index=0, raw=True, **options)[0]


def _run_lengths(frame: bytes, shape: tuple[int, int, int], dtype: np.dtype) -> NDArray[np.integer]:
    rows, columns, samples = shape
    room = bytearray(rows * columns * samples * dtype.itemsize)  # the decoder may not write past it
    planes = np.frombuffer(imagecodecs.dicomrle_decode(frame, dtype, out=room), dtype)
    return planes.reshape(samples, rows, columns).transpose(1, 2, 0)


def _checked_jpeg(frame: bytes, shape: tuple[int, int, int]) -> bytes:
    """Walks the segments up to the frame header (ITU-T T.81, B.2.2)."""
    at = frame.index(b"\xff\xd8") + 2
    while frame[at + 1] not in _JPEG_FRAME_MARKERS:
        at += 1 if frame[at + 1] == 0xFF else 2 + int.from_bytes(frame[at + 2 : at + 4])
    _check_codestream(frame[at:], struct.unpack_from(">HHB", frame, at + 5), shape)
    return frame


def _checked_jpeg_2000(frame: bytes, shape: tuple[int, int, int]) -> bytes:
    """Reads the SIZ segment (ITU-T T.800, A.5.1). Some writers wrap the codestream in a JP2 file."""
    stream = frame[frame.index(_JPEG_2000_START) :]
    right, bottom, left, top, samples = struct.unpack_from(">4I16xH", stream, 8)
    _check_codestream(stream, (bottom - top, right - left, samples), shape)
    return stream


def _check_codestream(stream: bytes, stated: tuple[int, ...], shape: tuple[int, int, int]) -> None:
    """A decoder allocates what the codestream states, not the header, and may fill in a missing end."""
    if stated != shape:
        raise refusal("corrupt")
    if stream.rfind(_END) < 0:
        raise refusal("truncated")
