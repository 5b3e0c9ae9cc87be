import io
import logging
import struct
import tracemalloc
import warnings
import zlib
from contextlib import contextmanager

import imagecodecs
import numpy as np
import pytest
from dicom_files import compressed, dataset, dicom, jpeg_lossless, lut, raster, saved, scene, wrapped
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps
from pydicom import dcmread, dcmwrite, uid

from cxreport.errors import Refusal
from cxreport.imaging.read import read_radiograph, read_tags
from cxreport.imaging.settings import PixelRecipe
from cxreport.settings import Limits

GREY = scene(48, 48)
DEEP = GREY.astype(np.uint16) * 16
SIGNED = DEEP.astype(np.int16) - 2048
COLOUR = np.dstack([GREY] * 3)
NO_CHROMA = np.full_like(GREY, 128)
RAMP = np.arange(4096)


def read(source, rendering="auto", size=48, **limits):
    return read_radiograph(source, PixelRecipe(size=size, rendering=rendering), Limits(**limits))


def code_of(source, **limits):
    with pytest.raises(Refusal) as refused:
        read(source, **limits)
    return refused.value.code


@contextmanager
def peak_memory():
    tracemalloc.start()
    try:
        yield lambda: tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def bare(image, **encoding):
    del image.file_meta
    file = io.BytesIO()
    dcmwrite(file, image, **encoding)
    return file.getvalue()


def big_endian():
    image = dataset(DEEP, 12)
    image.PixelData = DEEP.astype(">u2").tobytes()
    return saved(image, uid.ExplicitVRBigEndian)


def planar():
    image = dataset(COLOUR, photometric="RGB", PlanarConfiguration=1)
    image.PixelData = GREY.tobytes() * 3
    return saved(image)


def turned_by_exif():
    exif = Image.Exif()
    exif[0x0112] = 6  # a viewer turns it clockwise
    return raster(np.rot90(GREY), "JPEG", quality=98, exif=exif)


EXACT = {
    "8-bit": lambda: dicom(GREY),
    "12-bit, no window": lambda: dicom(DEEP, 12),
    "window": lambda: dicom(DEEP, 12, WindowCenter=2048, WindowWidth=4096),
    "MONOCHROME1": lambda: dicom(4095 - DEEP, 12, "MONOCHROME1"),
    "MONOCHROME1 and INVERSE": lambda: dicom(4095 - DEEP, 12, "MONOCHROME1", PresentationLUTShape="INVERSE"),
    "signed": lambda: dicom(SIGNED, 12, WindowCenter=0, WindowWidth=4096),
    "signed, not extended": lambda: dicom((SIGNED & 0xFFF).astype(np.int16), 12),
    "negative slope": lambda: dicom(4095 - DEEP, 12, RescaleSlope=-2, RescaleIntercept=100),
    "modality LUT": lambda: dicom(4095 - DEEP, 12, ModalityLUTSequence=lut(RAMP[::-1].astype("<u2"))),
    "VOI LUT": lambda: dicom(DEEP + 500, 16, VOILUTSequence=lut((16 * RAMP).astype("<u2"), first=500)),
    "in the high bits": lambda: dicom(DEEP * 16, 12, HighBit=15, WindowCenter=2048, WindowWidth=4096),
    "implicit VR": lambda: saved(dataset(DEEP, 12), uid.ImplicitVRLittleEndian),
    "big endian": big_endian,
    "deflated": lambda: saved(dataset(DEEP, 12), uid.DeflatedExplicitVRLittleEndian),
    "no preamble": lambda: dicom(DEEP, 12)[132:],
    "bare, implicit": lambda: bare(dataset(DEEP, 12), implicit_vr=True),
    "bare, explicit": lambda: bare(dataset(DEEP, 12), implicit_vr=False),
    "RGB": lambda: dicom(COLOUR, photometric="RGB"),
    "RGB in planes": planar,
    "YBR": lambda: dicom(np.dstack([GREY, NO_CHROMA, NO_CHROMA]), photometric="YBR_FULL"),
    "RLE": lambda: compressed(dataset(DEEP, 12), uid.RLELossless),
    "RLE, RGB": lambda: compressed(dataset(COLOUR, photometric="RGB"), uid.RLELossless),
    "JPEG-LS": lambda: compressed(dataset(DEEP, 12), uid.JPEGLSLossless),
    "JPEG-LS, signed": lambda: compressed(dataset(SIGNED, 12), uid.JPEGLSLossless),
    "JPEG-LS, RGB": lambda: compressed(dataset(COLOUR, photometric="RGB"), uid.JPEGLSLossless),
    "JPEG 2000": lambda: compressed(dataset(DEEP, 12), uid.JPEG2000Lossless),
    "JPEG 2000, signed": lambda: compressed(dataset(SIGNED, 12), uid.JPEG2000Lossless),
    "JPEG 2000, RGB": lambda: compressed(dataset(COLOUR, photometric="RGB"), uid.JPEG2000Lossless),
    "JPEG 2000 in JP2": lambda: wrapped(dataset(DEEP), uid.JPEG2000Lossless, raster(DEEP, "JPEG2000")),
    "HTJ2K": lambda: wrapped(
        dataset(DEEP), uid.HTJ2KLossless, imagecodecs.htj2k_encode(DEEP, reversible=True)
    ),
    "JPEG Lossless": lambda: wrapped(dataset(DEEP, 12), uid.JPEGLosslessSV1, jpeg_lossless(DEEP, 12)),
    "PNG": lambda: raster(GREY),
    "PNG, 12 bits in 16": lambda: raster(DEEP),
    "PNG, 16-bit RGB": lambda: imagecodecs.png_encode(np.dstack([DEEP] * 3)),
    "PNG, RGBA": lambda: raster(GREY, mode="RGBA"),
    "PNG, palette": lambda: raster(GREY, mode="P"),
}
LOSSY = {
    "JPEG": lambda: raster(GREY, "JPEG", quality=98),
    "JPEG, RGB and progressive": lambda: raster(COLOUR, "JPEG", quality=98, progressive=True),
    "JPEG, turned by EXIF": turned_by_exif,
    "JPEG Baseline": lambda: wrapped(dataset(GREY), uid.JPEGBaseline8Bit, raster(GREY, "JPEG", quality=98)),
    "JPEG Baseline, YBR": lambda: wrapped(
        dataset(COLOUR, photometric="RGB", PhotometricInterpretation="YBR_FULL_422"),
        uid.JPEGBaseline8Bit,
        raster(COLOUR, "JPEG", quality=98),
    ),
    "JPEG Extended, 12-bit": lambda: wrapped(
        dataset(DEEP, 12), uid.JPEGExtended12Bit, imagecodecs.jpeg8_encode(DEEP, level=95, bitspersample=12)
    ),
    "JPEG-LS, near lossless": lambda: compressed(dataset(DEEP, 12), uid.JPEGLSNearLossless, jls_error=3),
    "JPEG 2000, lossy": lambda: compressed(dataset(DEEP, 12), uid.JPEG2000, j2k_cr=[5]),
}
ENCODINGS = EXACT | LOSSY


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_every_encoding_gives_back_the_picture_unflipped(encoding):
    radiograph = read(ENCODINGS[encoding]())
    assert np.abs(radiograph.pixels.astype(int) - GREY).max() <= (3 if encoding in LOSSY else 0)
    assert radiograph.warnings == ()


@pytest.mark.parametrize("rendering", ["percentile", "equalised"])
def test_a_model_trained_on_png_sees_a_dicom_as_it_saw_the_png(rendering):
    film = dicom(4095 - DEEP, 12, "MONOCHROME1", WindowCenter=1000, WindowWidth=900)
    assert (read(film, rendering).pixels == read(raster(GREY), rendering).pixels).all()


@pytest.mark.parametrize("save", [dicom, raster, lambda pixels: raster(pixels, "JPEG", quality=95)])
def test_a_large_image_is_squashed_to_a_square_and_keeps_its_size_on_record(save, tmp_path):
    file = tmp_path / "no extension"
    file.write_bytes(save(scene(1300, 1210)))
    radiograph = read(file)
    assert (radiograph.rows, radiograph.columns, read_tags(file).pixel_count) == (1300, 1210, 1300 * 1210)
    assert np.abs(radiograph.pixels.astype(int) - GREY).mean() < 3


@pytest.mark.parametrize("syntax", [uid.ImplicitVRLittleEndian, uid.ExplicitVRLittleEndian])
def test_a_large_file_in_memory_is_read_as_from_disk_with_no_copy_of_its_pixels(syntax, tmp_path):
    image = dataset(np.kron(DEEP, np.ones((50, 50), np.uint16)), 12, EncapsulatedDocument=bytes(1_100_000))
    (tmp_path / "file").write_bytes(file := saved(image, syntax))
    from_disk = read(tmp_path / "file")
    with peak_memory() as peak:
        in_memory = read(file)
        assert peak() < len(image.PixelData)
    assert (in_memory.pixels == from_disk.pixels).all()
    assert in_memory.tags == from_disk.tags
    assert code_of(file[:-100]) == "truncated"


def report():
    image = dataset(GREY, SOPClassUID=uid.BasicTextSRStorage)
    del image.PixelData, image.Rows
    return saved(image)


def cut_codestream(syntax, codestream):
    return wrapped(dataset(DEEP, 12), syntax, codestream[: len(codestream) * 2 // 3])


def blank_with_a_marker():
    pixels = np.zeros_like(GREY)
    pixels[2:5, 2:5] = 255
    return dicom(pixels)


REFUSED = [
    ("empty_file", lambda: b""),
    ("unsupported_format", lambda: b"The lungs are clear.\n" * 20),
    ("unsupported_format", lambda: b"%PDF-1.7\n" + bytes(400)),
    ("unsupported_format", lambda: raster(GREY, "BMP")),
    ("not_an_image", report),
    ("not_an_image", lambda: dicom(GREY, SOPClassUID=uid.MediaStorageDirectoryStorage)),
    ("for_processing", lambda: dicom(DEEP, SOPClassUID=uid.DigitalXRayImageStorageForProcessing)),
    ("for_processing", lambda: dicom(DEEP, PresentationIntentType="FOR PROCESSING")),
    ("multi_frame", lambda: dicom(np.stack([GREY, GREY]))),
    ("multi_frame", lambda: raster(GREY, save_all=True, append_images=[Image.fromarray(255 - GREY)])),
    ("unsupported_encoding", lambda: wrapped(dataset(GREY), uid.MPEG2MPML, b"film")),
    ("unsupported_encoding", lambda: dicom(GREY, photometric="PALETTE COLOR")),
    (
        "unsupported_encoding",
        lambda: wrapped(
            dataset(DEEP), uid.JPEG2000, imagecodecs.jpeg2k_encode(DEEP.astype("u4"), bitspersample=24)
        ),
    ),
    ("truncated", lambda: dicom(DEEP)[:-100]),
    ("truncated", lambda: dicom(DEEP)[:175]),
    ("truncated", lambda: dicom(DEEP)[: -DEEP.nbytes - 12]),
    ("truncated", lambda: EXACT["JPEG 2000"]()[:-100]),
    ("truncated", lambda: EXACT["deflated"]()[:-100]),
    ("truncated", lambda: cut_codestream(uid.JPEG2000, imagecodecs.jpeg2k_encode(DEEP))),
    ("truncated", lambda: cut_codestream(uid.JPEGLosslessSV1, jpeg_lossless(DEEP, 12))),
    ("truncated", lambda: raster(GREY)[:-100]),
    ("truncated", lambda: raster(GREY, "JPEG")[:-100]),
    ("corrupt", lambda: wrapped(dataset(GREY), uid.JPEGBaseline8Bit, b"no codestream")),
    ("corrupt", lambda: cut_codestream(uid.RLELossless, bytes(90))),
    ("blank", lambda: dicom(np.full_like(DEEP, 900))),
    ("blank", lambda: dicom(DEEP, PixelPaddingValue=0, PixelPaddingRangeLimit=4095)),
    ("blank", lambda: raster(np.zeros_like(GREY))),
    ("blank", blank_with_a_marker),
]


@pytest.mark.parametrize(("code", "make"), REFUSED)
def test_a_file_that_cannot_be_used_is_refused_with_its_cause(code, make):
    assert code_of(make()) == code


def test_a_missing_file_is_refused_without_its_name(tmp_path):
    with pytest.raises(Refusal) as refused:
        read(tmp_path / "Quillfeather")
    assert refused.value.code == "unreadable_file"
    assert "Quillfeather" not in str(refused.value)


def test_the_limits_are_settable_and_inclusive():
    file = dicom(scene(100, 100))
    assert read(file, image_megapixels=0.01, request_megabytes=0.011).rows == 100
    assert code_of(file, image_megapixels=0.0099) == "too_large"
    assert code_of(file, request_megabytes=0.01) == "too_large"


def vast_png():
    file = bytearray(raster(GREY))
    file[16:24] = struct.pack(">II", 60_000, 60_000)
    file[29:33] = zlib.crc32(file[12:29]).to_bytes(4)
    return bytes(file)


def vast_deflated():
    return saved(dataset(np.zeros((4000, 5000), np.uint8)), uid.DeflatedExplicitVRLittleEndian)


def vast_jpeg_in_a_small_header():
    stream = raster(GREY, "JPEG").replace(struct.pack(">BHH", 8, 48, 48), struct.pack(">BHH", 8, 9000, 9000))
    return wrapped(dataset(GREY), uid.JPEGBaseline8Bit, stream)


def vast_runs_in_a_small_header():
    runs = struct.pack("<16I", 1, 64, *[0] * 14) + b"\x81\x07" * 200_000  # each repeats a byte 128 times
    return wrapped(dataset(GREY), uid.RLELossless, runs)


@pytest.mark.parametrize(
    ("code", "make"),
    [
        ("too_large", vast_png),
        ("too_large", vast_deflated),
        (
            "too_large",
            lambda: wrapped(dataset(GREY, Rows=60_000, Columns=60_000), uid.RLELossless, bytes(64)),
        ),
        ("corrupt", vast_jpeg_in_a_small_header),
        ("corrupt", vast_runs_in_a_small_header),
    ],
)
def test_a_small_file_that_unpacks_to_a_vast_one_is_refused_before_the_memory_is_spent(code, make):
    file = make()
    with peak_memory() as peak:
        assert code_of(file, request_megabytes=1) == code
        assert peak() < 12e6


@given(st.sampled_from(sorted(ENCODINGS)), st.lists(st.integers(0, 9999), min_size=1, max_size=6))
def test_a_damaged_file_is_read_or_refused_and_never_crashes(encoding, places):
    file = bytearray(ENCODINGS[encoding]())
    for place in places:
        file[place % len(file)] ^= 0xFF
    try:
        assert read(bytes(file)).pixels.shape == (48, 48)
    except Refusal as refusal:
        assert refusal.code in {code for code, _ in REFUSED} | {"too_large"}


def test_values_that_pydicom_dislikes_reach_no_log_or_warning(caplog, capfd):
    file = dicom(GREY, SpecificCharacterSet="ISO_IR 100", StudyInstanceUID="1.23456789012", PatientID="7")
    file = file.replace(b"ISO_IR 100", b"Quillfeath").replace(b"1.23456789012", b"Quillfeather.")
    caplog.set_level(logging.DEBUG)
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        assert read(file).tags.patient_id == read_tags(file).patient_id == "7"
    assert not warned
    assert "Quillfeath" not in caplog.text + "".join(capfd.readouterr())


@pytest.mark.integration
def test_three_real_encodings_of_one_radiograph_agree(real_data):
    names = ("UNCR", "J2KR", "J2KI")
    plain, lossless, lossy = (read(real_data / f"dicom/chest/RG1_{n}.dcm", size=256).pixels for n in names)
    assert (plain == lossless).all()
    assert np.abs(plain.astype(int) - lossy).mean() < 1


@pytest.mark.integration
def test_real_chests_have_lungs_darker_than_the_mediastinum(real_data):
    files = list((real_data / "dicom/chest").iterdir())
    assert len(files) == 5
    for file in files:
        pixels = read(file, size=100).pixels
        assert pixels[20:40, 25:35].mean() + 30 < pixels[40:70, 47:55].mean()


def as_kaggle_made_it(raw):
    return Image.fromarray(np.interp(raw, np.percentile(raw, [0.5, 99.5]), [0, 255]).astype(np.uint8))


def as_mimic_made_it(raw):
    return ImageOps.equalize(
        Image.fromarray(np.interp(raw, [raw.min(), raw.max()], [0, 255]).astype(np.uint8))
    )


@pytest.mark.integration
@pytest.mark.parametrize(
    ("rendering", "publish"), [("percentile", as_kaggle_made_it), ("equalised", as_mimic_made_it)]
)
def test_a_real_dicom_looks_like_the_jpeg_that_a_data_set_would_make_of_it(real_data, rendering, publish):
    file = real_data / "dicom/chest/RG1_UNCR.dcm"
    published = raster(np.array(publish(-dcmread(file).pixel_array.astype(float))), "JPEG", quality=95)
    direct, by_jpeg = (read(source, rendering, 256).pixels.astype(int) for source in (file, published))
    print(rendering, np.abs(direct - by_jpeg).mean())
    assert np.abs(direct - by_jpeg).mean() < 2


def test_a_picture_that_exif_turns_has_the_proportions_that_a_viewer_shows():
    exif = Image.Exif()
    exif[0x0112] = 6
    upright = read_radiograph(raster(GREY[:20, :40], "JPEG", exif=exif), PixelRecipe(), Limits())
    assert (upright.rows, upright.columns) == (40, 20)
