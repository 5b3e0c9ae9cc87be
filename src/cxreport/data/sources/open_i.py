"""IU X-ray as Open-i has it: XML reports and flat PNG files, unpacked or still in their .tgz."""

from collections.abc import Iterator

from defusedxml import ElementTree

from cxreport.data.export import Export
from cxreport.data.reader import Reader
from cxreport.data.sources import indiana
from cxreport.data.sources.source import Source
from cxreport.data.study import Image, Place, Study, Text
from cxreport.errors import CxreportError
from cxreport.imaging.settings import Rendering

_REPORTS = ("nlmcxr_reports.tgz", "nlmcxr_reports.tar.gz")
_IMAGES = ("nlmcxr_png.tgz", "nlmcxr_png.tar.gz")
_XML = "[0-9]*.xml"


class OpenI(Source):
    name = "open-i"

    @staticmethod
    def recognises(export: Export) -> bool:
        reports = export.documents(_XML)
        return (
            bool(export.documents(*_REPORTS, *_IMAGES))
            or any("ecgen-radiology" in report.path for report in reports)
            or (bool(reports) and any(map(indiana.image_id_of, export.files)))
        )

    def rendering(self) -> Rendering:
        return "percentile"  # Open-i gives no recipe; this is the one that Kaggle's copy states

    def studies(self, reader: Reader) -> Iterator[Study]:
        self._unpack()
        files = self.export.images(indiana.image_id_of)
        for report in self.export.documents(_XML):
            place = Place(report.path)
            try:
                root = ElementTree.parse(report.path).getroot()
            except ElementTree.ParseError, OSError, LookupError, ValueError:
                self.rejections.add(place, "report", "corrupt", "It cannot be read as XML.")
                continue
            study = next((indiana.study_id(uid.get("id", "")) for uid in root.iter("uId")), None)
            if not study:
                self.rejections.add(place, "report", "corrupt", "It has no uId, as Open-i's reports do.")
                continue
            images = []
            for name in (parent.get("id", "") for parent in root.iter("parentImage")):
                if file := files.get(indiana.image_id(name) or ""):
                    images.append(Image(file))
                else:
                    self.missing_image(place, name)
            parts = {part.get("Label"): (part.text or "").strip() for part in root.iter("AbstractText")}
            text = Text(parts.get("FINDINGS", ""), parts.get("IMPRESSION", ""), parts.get("INDICATION", ""))
            yield Study(study, place, images, text)

    def _unpack(self) -> None:
        """Each archive, unless the user has unpacked it already."""
        if not self.export.documents(_XML):
            if not (reports := self.export.document(*_REPORTS)):
                raise CxreportError("Open-i's reports are missing. Put NLMCXR_reports.tgz beside the images.")
            self.export.unpack(reports)
        if not any(map(indiana.image_id_of, self.export.files)):
            if not (images := self.export.document(*_IMAGES)):
                raise CxreportError("Open-i's images are missing. Put NLMCXR_png.tgz beside the reports.")
            self.export.unpack(images)
