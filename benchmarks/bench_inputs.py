"""The files that `make bench` sends: two-view studies, small and large, and tables of reports."""

import csv
from dataclasses import dataclass
from itertools import count, cycle, islice, pairwise
from pathlib import Path

import imagecodecs
import numpy as np
from dicom_files import dataset, saved, wrapped
from PIL import Image
from pydicom import uid

from cxreport.data.phantoms import report
from cxreport.data.phantoms.study import phantom_study
from cxreport.data.phantoms.subject import Drawn
from cxreport.errors import CxreportError
from cxreport.imaging.read import read_radiograph
from cxreport.inference.predictor import Predictor, Study

_DISTINCT = 20  # studies. Nothing remembers an image, so sending one again costs the same.
_MOST_TRIED = 200
_ROWS, _COLUMNS = 3000, 2500


@dataclass(frozen=True)
class Inputs:
    small: list[list[bytes]]
    """Studies as they were given."""
    folder: Path
    """Holds small/, large/ and jpeg-2000/ with one study each, and the exports bulk/ and bulk-large/."""
    studies: int
    """How many count as many. A tenth of that count as few."""

    @property
    def few(self):
        return self.studies // 10

    def files(self, name):
        return sorted((self.folder / name).iterdir())

    @classmethod
    def make(cls, folder, bundle, images, studies):
        predictor = Predictor.load(bundle)
        given = islice(_neighbours(images) if images else _phantoms(), _MOST_TRIED)
        small = list(islice((files for files in given if _drafts_both_views(predictor, files)), _DISTINCT))
        if not small:
            raise CxreportError(
                "The champion drafts none of these studies. Give --images like its archive's."
            )
        recipe, limits = predictor.saved.pixels, predictor.limits
        pictures = [[read_radiograph(file, recipe, limits).pixels for file in files] for files in small]
        large = [_enlarged(picture) for picture in pictures[0]]

        _write(folder / "small", small[0])
        _write(folder / "large", map(saved, dicom_study(large)))
        _write(folder / "jpeg-2000", map(_as_jpeg_2000, dicom_study(large)))
        _export(folder / "bulk", islice(cycle(pictures), studies))
        _export(folder / "bulk-large", [large] * (studies // 10))
        return cls(small, folder, studies)


def dicom_study(pictures, number=0):
    """A frontal and a lateral picture, as a study that nothing has seen."""
    tags = {
        "StudyInstanceUID": uid.generate_uid(),
        "PatientID": f"P{number}",
        "AccessionNumber": f"A{number}",
        "Modality": "CR",
        "Manufacturer": "Bench",
    }
    images = []
    for picture, position in zip(pictures, ["PA", "LL"], strict=True):
        own = {"SeriesInstanceUID": uid.generate_uid(), "SOPInstanceUID": uid.generate_uid()}
        bits = 8 if picture.itemsize == 1 else 12
        images.append(dataset(_marked(picture, number), bits, ViewPosition=position, **tags, **own))
    return images


def write_reports(file, rows, *columns):
    """A table whose first column counts the rows, and whose others hold phantoms' findings."""
    rng = np.random.default_rng(0)
    with file.open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows(
            [columns]
            + [
                [f"A{number}", *(report.findings(Drawn.random(rng), rng) for _ in columns[1:])]
                for number in range(rows)
            ]
        )
    return file


def _marked(picture, number):
    """With the number's bits as specks in a corner, since ingest rejects a picture that comes twice."""
    side, marked = max(len(picture) // 128, 1), picture.copy()
    bits = (number >> np.arange(10)) & 1
    marked[:side, : 10 * side] = (bits * picture.max()).repeat(side)
    return marked


def _phantoms():
    return (files for index in count() if len(files := phantom_study(77, index).files) == 2)


def _neighbours(folder):
    files = sorted(file for file in folder.rglob("[!.]*") if file.is_file())
    return ([file.read_bytes() for file in pair] for pair in pairwise(files))


def _drafts_both_views(predictor, files):
    [result] = predictor.predict([Study(files)])
    return result.status == "drafted" and [image.view for image in result.images] == ["frontal", "lateral"]


def _enlarged(picture):
    """12 bits, with as much noise as makes it compress like a real radiograph."""
    smooth = np.array(Image.fromarray(picture).resize((_COLUMNS, _ROWS), Image.Resampling.BICUBIC))
    return 15 * smooth.astype(np.uint16) + np.random.default_rng(0).integers(0, 32, smooth.shape, np.uint16)


def _as_jpeg_2000(image):
    codestream = imagecodecs.jpeg2k_encode(image.pixel_array, codecformat="j2k", bitspersample=12)
    return wrapped(image, uid.JPEG2000Lossless, codestream)


def _export(folder, studies):
    for number, pictures in enumerate(studies):
        _write(folder / "DICOM" / f"{number:04d}", map(saved, dicom_study(pictures, number)))
    write_reports(folder / "reports.csv", number + 1, "accession_number", "findings")


def _write(folder, files):
    folder.mkdir(parents=True)
    for number, content in enumerate(files):
        (folder / f"IM{number}").write_bytes(content)
