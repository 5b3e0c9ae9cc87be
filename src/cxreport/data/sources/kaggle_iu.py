"""IU X-ray as Kaggle has it: a table of reports, a table of images and their views, and the images."""

from collections import defaultdict
from collections.abc import Iterator

from cxreport.data.export import Export
from cxreport.data.reader import Reader
from cxreport.data.sources import indiana
from cxreport.data.sources.source import Source
from cxreport.data.study import Image, Study, Text
from cxreport.errors import CxreportError
from cxreport.imaging.header import view_named
from cxreport.imaging.settings import Rendering

_REPORTS = ("indiana_reports.csv", "indiana_reports.xlsx")
_PROJECTIONS = ("indiana_projections.csv", "indiana_projections.xlsx")


class KaggleIU(Source):
    name = "kaggle-iu"

    @staticmethod
    def recognises(export: Export) -> bool:
        return bool(export.documents(*_REPORTS, *_PROJECTIONS))

    def rendering(self) -> Rendering:
        return "percentile"

    def studies(self, reader: Reader) -> Iterator[Study]:
        reports, projections = self.export.document(*_REPORTS), self.export.document(*_PROJECTIONS)
        if not (reports and projections):
            raise CxreportError(f"Kaggle's IU X-ray needs both {_REPORTS[0]} and {_PROJECTIONS[0]}.")

        files = self.export.images(indiana.image_id_of)
        images: defaultdict[str, list[Image]] = defaultdict(list)
        for place, uid, name, view in self.rows(projections, "uid", "filename", optional=["projection"]):
            if file := files.get(indiana.image_id(name) or ""):
                images[indiana.study_id(uid) or ""].append(Image(file, view_named(view)))
            else:
                self.missing_image(place, name)

        rows = self.rows(reports, "uid", "findings", "impression", optional=["indication"])
        for place, uid, findings, impression, indication in rows:
            if study := indiana.study_id(uid):
                # A spreadsheet took a few indications, such as "+PPD", for formulas.
                text = Text(findings, impression, indication.replace("#NAME?", ""))
                yield Study(study, place, images[study], text)
            else:
                self.rejections.add(place, "report", "bad_row", "The uid is not a whole number.")
