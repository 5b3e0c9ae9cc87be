"""Small image files, built for a test."""

import io

import imagecodecs
import numpy as np
from PIL import Image
from pydicom import Dataset, FileMetaDataset, dcmwrite, uid
from pydicom.encaps import encapsulate


def scene(rows=48, columns=40):
    """Every grey from black to white, with no symmetry that could hide a flip."""
    down, across = np.mgrid[0 : 1 : rows * 1j, 0 : 1 : columns * 1j]
    waves = 2 * across + down + 0.5 * np.sin(9 * across * down)
    return np.round(255 * (waves - waves.min()) / np.ptp(waves)).astype(np.uint8)


def dataset(pixels, bits=None, photometric="MONOCHROME2", **tags):
    image = Dataset()
    image.file_meta = FileMetaDataset()
    image.set_pixel_data(pixels, photometric, 8 * pixels.itemsize)
    image.SOPInstanceUID = "2.25.1"
    image.BitsStored = bits or image.BitsAllocated
    image.HighBit = image.BitsStored - 1
    image.SOPClassUID = uid.ComputedRadiographyImageStorage
    image.update(tags)
    return image


def saved(image, syntax=None):
    if syntax:
        image.file_meta.TransferSyntaxUID = syntax
    file = io.BytesIO()
    dcmwrite(file, image, enforce_file_format=True)
    return file.getvalue()


def dicom(pixels, bits=None, photometric="MONOCHROME2", **tags):
    return saved(dataset(pixels, bits, photometric, **tags))


def compressed(image, syntax, **options):
    """By pydicom's encoders, which share no code with the reader."""
    image.compress(syntax, generate_instance_uid=False, **options)
    return saved(image)


def wrapped(image, syntax, codestream):
    image.PixelData = encapsulate([codestream])
    image["PixelData"].VR = "OB"
    return saved(image, syntax)


def jpeg_lossless(pixels, bits):
    return imagecodecs.jpeg8_encode(pixels, lossless=True, predictor=1, bitspersample=bits)


def lut(entries, first=0, bits=16):
    item = Dataset()
    item.add_new("LUTDescriptor", "US", [len(entries) % 2**16, first, bits])
    item.add_new("LUTData", "OW", entries.tobytes())
    return [item]


def raster(pixels, kind="PNG", mode=None, **options):
    file = io.BytesIO()
    image = Image.fromarray(pixels)
    (image.convert(mode) if mode else image).save(file, kind, **options)
    return file.getvalue()
