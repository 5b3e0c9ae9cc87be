"""MIMIC-CXR and MIMIC-CXR-JPG: files/p10/p10000032/s50414267/IMAGE, with the report in s50414267.txt.

The JPG release has the official splits and the views, but no reports: it needs the other's text beside it.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from cxreport.data.export import RASTERS, Export
from cxreport.data.listing import File
from cxreport.data.reader import Reader
from cxreport.data.sources.source import Source
from cxreport.data.splits import split_named
from cxreport.data.study import Image, Place, Split, Study, Text
from cxreport.errors import CxreportError
from cxreport.imaging.header import view_named
from cxreport.imaging.radiograph import View
from cxreport.imaging.settings import Rendering

_REPORT = re.compile(r"/p(\d+)/s(\d+)\.txt$")
_IMAGE = re.compile(r"/p\d+/s(\d+)/([^/.]+)\.\w+$")
_TREE = re.compile(r"/(p\d\d)/\1\d{6}/s\d{8}[./]")
_ARCHIVE = "mimic-cxr-reports.zip"
_SPLITS = "mimic-cxr-*-split.csv*"
_METADATA = "mimic-cxr-*-metadata.csv*"


class Mimic(Source):
    name = "mimic-cxr"

    @staticmethod
    def recognises(export: Export) -> bool:
        if export.documents("mimic-cxr-*", "cxr-record-list.csv*"):
            return True
        # R2Gen's copy has the same tree of images, but its own file of reports.
        pattern = _REPORT if export.documents("*annotation*.json") else _TREE
        return any(pattern.search(file.path) for file in export.files)

    def rendering(self) -> Rendering:
        jpeg = any(file.path.lower().endswith(RASTERS) and _image_id(file) for file in self.export.files)
        return "equalised" if jpeg else "presentation"

    def studies(self, reader: Reader) -> Iterator[Study]:
        reports = self._reports()
        files = self.export.images(_image_id)
        splits, views = self._splits(files), self._views()
        images = defaultdict(list)
        for image, file in files.items():
            number, _, dicom_id = image.partition("/")
            images[number].append(Image(file, views.get(dicom_id)))
        for report, (patient, number) in reports:
            study = Study(f"mimic/{number}", Place(report.path), images[number], Text(file=report))
            study.patient, study.split = f"mimic/{patient}", splits.get(number)
            if splits and not study.split:
                self.rejections.add_study(study, "no_official_split", "The split table lacks this study.")
            else:
                yield study

    def _reports(self) -> list[tuple[File, tuple[str, ...]]]:
        def find() -> list[tuple[File, tuple[str, ...]]]:
            return [(file, ids.groups()) for file in self.export.files if (ids := _REPORT.search(file.path))]

        if reports := find():
            return reports
        if not (archive := self.export.document(_ARCHIVE)):
            raise CxreportError(
                f"These MIMIC-CXR images have no reports: the JPG release has none. Put {_ARCHIVE} "
                "beside them, or add the folder of MIMIC-CXR's reports to data.path."
            )
        self.export.unpack(archive)
        return find()

    def _splits(self, files: dict[str, File]) -> dict[str, Split]:
        splits = {}
        for table in self.export.documents(_SPLITS)[:1]:  # the rest are its copies, as .csv beside .csv.gz
            for place, dicom_id, study, name in self.rows(table, "dicom_id", "study_id", "split"):
                if not (split := split_named(name)):
                    self.rejections.add(
                        place, "other", "bad_row", "The split is not train, validate or test."
                    )
                    continue
                splits[study] = split
                if f"{study}/{dicom_id}" not in files:
                    self.missing_image(place, dicom_id)
        return splits

    def _views(self) -> dict[str, View | None]:
        named = cache(view_named)
        return {
            dicom_id: named(view)
            for table in self.export.documents(_METADATA)[:1]
            for _, dicom_id, view in self.rows(table, "dicom_id", optional=["ViewPosition"])
        }


def _image_id(file: File) -> str | None:
    match = _IMAGE.search(file.path)
    return f"{match[1]}/{match[2]}" if match else None
