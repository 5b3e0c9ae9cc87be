"""A DICOM image cut down to its header and the small picture that a model sees. It reads back the same."""

import io

import numpy as np
from PIL import Image
from pydicom import Dataset, FileMetaDataset, dcmwrite

from cxreport.imaging.dicom_file import text, uncompressed_syntax, values
from cxreport.imaging.header import tags_of
from cxreport.imaging.radiograph import Radiograph

_MARK = "Reduced by cxreport, format 1"
_HEADER_GROUPS = (0x0008, 0x0010, 0x0018, 0x0020, 0x0054)


def reduced_file(header: Dataset, radiograph: Radiograph) -> bytes:
    """`header` is changed. Its values stay in their encoding, so even malformed ones read as before."""
    for tag in [tag for tag in header.keys() if tag.group not in _HEADER_GROUPS]:  # noqa: SIM118
        del header[tag]
    header.add_new("DerivationDescription", "ST", _MARK)
    header.add_new("ImageComments", "LT", "\n".join(radiograph.warnings))
    header.add_new("PixelAspectRatio", "IS", [radiograph.rows, radiograph.columns])
    header.Rows, header.Columns = radiograph.pixels.shape
    header.add_new("PixelData", "OB", radiograph.pixels.tobytes())
    header.file_meta = FileMetaDataset()
    header.file_meta.TransferSyntaxUID = uncompressed_syntax(header)
    header.preamble = bytes(128)
    dcmwrite(file := io.BytesIO(), header)
    return file.getvalue()


def is_reduced(dataset: Dataset) -> bool:
    return text(dataset, "DerivationDescription") == _MARK


def radiograph_of(dataset: Dataset, size: int) -> Radiograph:
    """The picture is already rendered, and a second rendering would stretch its greys."""
    picture = Image.frombytes("L", (dataset.Columns, dataset.Rows), dataset.PixelData)
    pixels = np.array(picture.resize((size, size), Image.Resampling.BICUBIC))
    rows, columns = (min(max(int(side), 1), 2**16) for side in values(dataset, "PixelAspectRatio"))
    warnings = tuple(text(dataset, "ImageComments").splitlines())
    return Radiograph(pixels, tags_of(dataset), rows, columns, warnings)
