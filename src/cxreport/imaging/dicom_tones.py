"""DICOM's grey-level pipeline (PS3.3 C.11), as a table from each stored code to a brightness."""

from collections.abc import Callable

import numpy as np
from pydicom import Dataset

from cxreport.imaging.dicom_file import number, text, values
from cxreport.imaging.refusals import refusal
from cxreport.imaging.rendering import Stored, Table

Warn = Callable[[str], None]


def brightness(dataset: Dataset, stored: Stored, warn: Warn, *, voi: bool) -> Table:
    """`voi` applies the LUT or window that a viewer would."""
    if dataset.SamplesPerPixel > 1:
        return stored.identity()
    table = _stored_values(dataset, stored, warn)
    table[_is_padding(dataset, table)] = np.nan
    table = _modality_values(dataset, table)
    if voi:
        table = _values_of_interest(dataset, stored, table, warn)
    return -table if _is_inverted(dataset, warn) else table


def _stored_values(dataset: Dataset, stored: Stored, warn: Warn) -> Table:
    allocated = 8 * stored.codes.itemsize
    bits = min(int(number(dataset, "BitsStored") or allocated), allocated)
    codes = np.arange(len(stored.counts))

    def read(bits: int, shift: int = 0) -> Table:
        field = (codes >> shift) % 2**bits
        return _signed(field, bits) if _is_signed(dataset) else field.astype(np.float64)

    masked, whole = read(bits), read(allocated)
    if (masked == whole)[stored.counts > 0].all():
        return masked
    if (shift := int(number(dataset, "HighBit") or 0) + 1 - bits) > 0:
        return read(bits, shift)
    # The high bits hold either an overlay or, under a wrong header, part of the picture. The wrong
    # reading adds jumps between neighbours: the overlay's outline, or wherever the values wrap round.
    if _roughness(masked[stored.sample]) <= _roughness(whole[stored.sample]):
        return masked
    warn("The pixels use more bits than BitsStored says, so all their bits were read.")
    return whole


def _roughness(picture: Table) -> float:
    return float(sum(np.abs(np.diff(picture, axis=axis)).sum() for axis in (0, 1)))


def _is_signed(dataset: Dataset) -> bool:
    return number(dataset, "PixelRepresentation") == 1


def _signed(field: np.ndarray, bits: int) -> Table:
    return np.where(field < 2 ** (bits - 1), field, field - 2**bits).astype(np.float64)


def _pixel_value(dataset: Dataset, value: float) -> float:
    """Tags that hold a pixel value are often written unsigned for signed pixels, and the other way round."""
    return (value + 2**15) % 2**16 - 2**15 if _is_signed(dataset) else value % 2**16


def _is_padding(dataset: Dataset, table: Table) -> np.ndarray:
    stated = (number(dataset, keyword) for keyword in ("PixelPaddingValue", "PixelPaddingRangeLimit"))
    ends = [_pixel_value(dataset, value) for value in stated if value is not None]
    return (table >= min(ends, default=np.inf)) & (table <= max(ends, default=-np.inf))


def _modality_values(dataset: Dataset, table: Table) -> Table:
    if not values(dataset, "ModalityLUTSequence"):
        return table * (number(dataset, "RescaleSlope") or 1) + (number(dataset, "RescaleIntercept") or 0)
    mapped = _looked_up(dataset, "ModalityLUTSequence", table)
    if mapped is None:
        raise refusal("corrupt")
    return mapped


def _values_of_interest(dataset: Dataset, stored: Stored, table: Table, warn: Warn) -> Table:
    """The first LUT, else the first window, else every value that occurs."""
    if values(dataset, "VOILUTSequence"):
        shown = _looked_up(dataset, "VOILUTSequence", table)
        if shown is not None and not stored.is_blank(shown):
            return shown
        warn("The VOI LUT is malformed or hides the picture, so it was not applied.")
    if values(dataset, "WindowWidth"):
        shown = _windowed(dataset, table)
        if shown is not None and not stored.is_blank(shown):
            return shown
        warn("The window is malformed or hides the picture, so it was not applied.")
    return table


def _looked_up(dataset: Dataset, keyword: str, table: Table) -> Table | None:
    """PS3.3 C.11.2.1.1. Values beyond either end of the LUT take its first or last entry."""
    lut = values(dataset, keyword)[0]
    descriptor, data = values(lut, "LUTDescriptor"), values(lut, "LUTData")
    if len(descriptor) != 3 or not data:
        return None
    length = descriptor[0] % 2**16 or 2**16
    if isinstance(data[0], bytes):
        order = "<" if dataset.file_meta.TransferSyntaxUID.is_little_endian else ">"
        packed = descriptor[2] <= 8 and len(data[0]) < 2 * length  # 8-bit entries take one byte, or two
        entries = np.frombuffer(data[0], "u1" if packed else f"{order}u2")
    else:
        entries = np.array(data) % 2**16
    if len(entries) < length:
        return None
    first = descriptor[1] % 2**16
    if first >= 2**15 and np.nanmin(table) < 0:
        first -= 2**16
    return np.interp(table, first + np.arange(length), entries[:length])


def _windowed(dataset: Dataset, table: Table) -> Table | None:
    """PS3.3 C.11.2.1.2 and C.11.2.1.3."""
    centre, width = number(dataset, "WindowCenter"), number(dataset, "WindowWidth")
    function = text(dataset, "VOILUTFunction").upper()
    if centre is None or width is None:
        return None
    if function not in ("SIGMOID", "LINEAR_EXACT"):
        centre, width = centre - 0.5, width - 1
    if width <= 0:
        return None
    offset = (table - centre) / width
    return (1 + np.tanh(2 * offset)) / 2 if function == "SIGMOID" else np.clip(offset + 0.5, 0, 1)


def _is_inverted(dataset: Dataset, warn: Warn) -> bool:
    """MONOCHROME1 and the shape INVERSE state the same inversion, which is made once."""
    monochrome1 = text(dataset, "PhotometricInterpretation").upper() == "MONOCHROME1"
    shape = text(dataset, "PresentationLUTShape").upper()
    if shape not in ("IDENTITY", "INVERSE"):
        return monochrome1
    if monochrome1 != (shape == "INVERSE"):
        warn("PresentationLUTShape contradicts PhotometricInterpretation. Check that bone shows white.")
    return shape == "INVERSE"
