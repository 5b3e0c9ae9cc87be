"""CPU time to draw a phantom, and to read a 3000 x 2500 radiograph in each usual encoding."""

import io
import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial

import imagecodecs
import numpy as np
from PIL import Image
from pydicom import dcmread, uid
from pydicom.encaps import encapsulate

from cxreport.data.phantoms.study import phantom_study
from cxreport.imaging.read import read_radiograph
from cxreport.imaging.settings import PixelRecipe
from cxreport.imaging.views import view_of
from cxreport.settings import Limits


def milliseconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(5):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return 1000 * statistics.median(times)


def large_files(phantom: bytes) -> Iterator[tuple[str, bytes]]:
    """An enlarged phantom, with as much noise as makes it compress like a real radiograph."""
    image = dcmread(io.BytesIO(phantom))
    enlarged = np.array(Image.fromarray(image.pixel_array).resize((2500, 3000)))
    pixels = enlarged + np.random.default_rng(0).integers(0, 32, enlarged.shape, np.uint16)
    image.Rows, image.Columns = pixels.shape
    encoders = {
        uid.ExplicitVRLittleEndian: np.ndarray.tobytes,
        uid.JPEGLosslessSV1: partial(imagecodecs.jpeg8_encode, lossless=True, bitspersample=image.BitsStored),
        uid.JPEGLSLossless: imagecodecs.jpegls_encode,
        uid.JPEG2000Lossless: imagecodecs.jpeg2k_encode,
    }
    for syntax, encode in encoders.items():
        image.file_meta.TransferSyntaxUID = syntax
        image.PixelData = encapsulate([encode(pixels)]) if syntax.is_compressed else encode(pixels)
        file = io.BytesIO()
        image.save_as(file, implicit_vr=False)
        yield syntax.keyword, file.getvalue()


if __name__ == "__main__":
    read = partial(read_radiograph, recipe=PixelRecipe(), limits=Limits())
    files = phantom_study(0, 0).files
    print(f"{milliseconds(partial(phantom_study, 0, 0)) / len(files):8.1f} ms  draw a phantom image")
    print(f"{milliseconds(partial(view_of, read(files[0]))):8.1f} ms  find the view")
    for name, large in large_files(files[0]):
        print(f"{milliseconds(partial(read, large)):8.1f} ms  read {name}, {len(large) / 1e6:.1f} MB")
