"""CheXpert Plus: a table of images and reports, and paths like train/patient42142/study5/view1_frontal."""

import re
from collections.abc import Iterator

from cxreport.data import splits
from cxreport.data.export import Export
from cxreport.data.listing import File
from cxreport.data.reader import Reader
from cxreport.data.sources.source import Source
from cxreport.data.study import Image, Split, Study, Text
from cxreport.imaging.header import OLDEST_LIVING, view_named
from cxreport.imaging.settings import Rendering

_TABLE = "df_chexpert_plus*.csv*"
# The table names .jpg files, while the release has PNG and DICOM, so the suffix is left out.
_IMAGE = re.compile(r"((patient\d+)/study\d+)/view\d+_[a-z]+(?=\.\w+$)")
_SEXES = {"female": "F", "male": "M"}


class CheXpertPlus(Source):
    name = "chexpert-plus"

    @staticmethod
    def recognises(export: Export) -> bool:
        return bool(export.documents(_TABLE))

    def rendering(self) -> Rendering:
        # Only CheXpert's first release, in JPEG, was equalised.
        jpeg = any(file.path.lower().endswith(".jpg") and _image_id(file) for file in self.export.files)
        return "equalised" if jpeg else "presentation"

    def studies(self, reader: Reader) -> Iterator[Study]:
        files = self.export.images(_image_id)
        rows = self.rows(
            self.export.documents(_TABLE)[-1],  # the latest release: the name ends in its date
            *("path_to_image", "section_findings", "section_impression", "split"),
            optional=["section_clinical_history", "section_history", "frontal_lateral", "age", "sex"],
        )
        studies: dict[str, Study] = {}
        for place, path, findings, impression, split, clinical, history, view, age, sex in rows:
            if not (match := _IMAGE.search(path)) or not splits.split_named(split):
                self.rejections.add(place, "report", "bad_row", "The path or the split is not CheXpert's.")
                continue
            # The rows of one study differ in their made-up names and dates. The first speaks for all.
            if (study := studies.get(match[1])) is None:
                text = Text(findings, impression, clinical or history)
                study = studies[match[1]] = Study(f"chexpert/{match[1]}", place, [], text)
                study.patient = f"chexpert/{match[2]}"
                study.split = self._split(study.patient, split)
                known = re.fullmatch(r"\d+(\.\d*)?", age) and float(age) <= OLDEST_LIVING
                study.age = float(age) if known else None
                study.sex = _SEXES.get(sex.lower())
            if file := files.get(match[0]):
                study.images.append(Image(file, view_named(view)))
            else:
                self.missing_image(place, path)
        yield from studies.values()

    def _split(self, patient: str, official: str) -> Split:
        """Papers report on the official `valid`, so it is the test split. Validation comes out of `train`."""
        if splits.split_named(official) != "train":
            return "test"
        return "validation" if splits.draw(patient, self.settings).split == "validation" else "train"


def _image_id(file: File) -> str | None:
    match = _IMAGE.search(file.path)
    return match[0] if match else None
