"""The one way from an image file to a radiograph, for training and for inference."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from pydicom import Dataset, FileDataset, FileMetaDataset

from cxreport.errors import Refusal
from cxreport.imaging import dicom_file, dicom_pixels, dicom_tones, raster, reduced
from cxreport.imaging.header import tags_of
from cxreport.imaging.radiograph import Radiograph, Tags
from cxreport.imaging.refusals import check_bytes, check_pixels, refusal
from cxreport.imaging.rendering import Stored, render
from cxreport.imaging.settings import PixelRecipe
from cxreport.settings import Limits

_DEFAULT_LIMITS = Limits()


def read_radiograph(source: Path | bytes, recipe: PixelRecipe, limits: Limits) -> Radiograph:
    """Reads DICOM, PNG or JPEG, told apart by content. Whatever cannot be used raises a `Refusal`."""
    with _opened(source, limits) as stream:
        read = _read_dicom if _is_dicom(stream) else _read_raster
        return read(stream, recipe, limits)


def read_tags(source: Path | bytes, limits: Limits = _DEFAULT_LIMITS) -> Tags:
    """Reads the header alone, so it also answers for an object whose pixels would be refused."""
    with _opened(source, limits) as stream:
        if _is_dicom(stream):
            return tags_of(dicom_file.parse(stream, limits, pixels=False))
        return raster.tags_of(raster.parse(stream))


def read_header(source: Path | bytes, limits: Limits) -> Dataset:
    """All but the pixels of a DICOM file, its values not yet decoded. It is empty for PNG and JPEG."""
    with _opened(source, limits) as stream:
        if _is_dicom(stream):
            return dicom_file.parse(stream, limits, pixels=False)
        return FileDataset("", Dataset(), file_meta=FileMetaDataset())


def _read_dicom(stream: BinaryIO, recipe: PixelRecipe, limits: Limits) -> Radiograph:
    dataset = dicom_file.parse(stream, limits, pixels=True)
    dicom_file.check_is_one_finished_image(dataset)
    if reduced.is_reduced(dataset):
        check_pixels(dataset.Rows * dataset.Columns, limits)
        return reduced.radiograph_of(dataset, recipe.size)
    stored = Stored(dicom_pixels.decode(dataset, limits))
    warnings: list[str] = []
    voi = recipe.rendering in ("auto", "presentation")
    pixels = render(stored, dicom_tones.brightness(dataset, stored, warnings.append, voi=voi), recipe)
    return Radiograph(pixels, tags_of(dataset), dataset.Rows, dataset.Columns, tuple(warnings))


def _read_raster(stream: BinaryIO, recipe: PixelRecipe, limits: Limits) -> Radiograph:
    image = raster.parse(stream)
    tags, (columns, rows) = raster.tags_of(image), image.size  # before decoding reduces it
    codes = raster.decode(image, stream, recipe.size, limits)
    if (codes.shape[0] - codes.shape[1]) * (rows - columns) < 0:  # EXIF has turned it
        rows, columns = columns, rows
    stored = Stored(codes)
    return Radiograph(render(stored, stored.identity(), recipe), tags, rows, columns)


def _is_dicom(stream: BinaryIO) -> bool:
    head = stream.read(132)
    stream.seek(0)
    if dicom_file.is_dicom(head):
        return True
    if raster.is_raster(head):
        return False
    raise refusal("unsupported_format" if head else "empty_file")


@contextmanager
def _opened(source: Path | bytes, limits: Limits) -> Iterator[BinaryIO]:
    try:
        stream = source.open("rb") if isinstance(source, Path) else io.BytesIO(source)
    except OSError:
        raise refusal("unreadable_file") from None
    with stream:
        try:
            check_bytes(stream.seek(0, io.SEEK_END), limits)
            stream.seek(0)
            yield stream
        except Refusal, MemoryError, ImportError:
            raise
        except Exception:  # parsers fail on damaged files in every way, and their messages quote the file
            raise refusal("corrupt") from None
