"""R2Gen's packaging of IU X-ray or MIMIC-CXR: annotation.json, with its images under images/."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from cxreport.data.annotation import Annotated, read_annotation
from cxreport.data.export import RASTERS, Export
from cxreport.data.reader import Reader
from cxreport.data.sources.source import Source
from cxreport.data.study import Image, Place, Study, Text
from cxreport.imaging.settings import Rendering

_ANNOTATION = "*annotation*.json"


class R2Gen(Source):
    name = "r2gen"
    spans_folders = False

    @staticmethod
    def recognises(export: Export) -> bool:
        # A hospital's export may hold such a file too, as its data.split_file.
        return bool(export.documents(_ANNOTATION)) and any(f.path.endswith(RASTERS) for f in export.files)

    def rendering(self) -> Rendering:
        return "equalised" if any(study.startswith("mimic/") for study in self._annotated) else "percentile"

    def studies(self, reader: Reader) -> Iterator[Study]:
        files = self.export.images(lambda file: _tail(file.path))
        for study, entry in self._annotated.items():
            images = []
            for path in entry.image_paths:
                if file := files.pop(_tail(path), None):
                    images.append(Image(file))
                else:
                    self.missing_image(self._place, path)
            text = Text(findings=entry.report)
            yield Study(
                study, self._place, images, text, entry.patient, split=entry.split, public_id=entry.public_id
            )
        for file in files.values():
            self.rejections.add(Place(file.path), "image", "not_in_split_file", "The annotation omits it.")

    @cached_property
    def _place(self) -> Place:
        annotation = self.export.document(_ANNOTATION)
        assert annotation
        return Place(annotation.path)

    @cached_property
    def _annotated(self) -> dict[str, Annotated]:
        return read_annotation(Path(self._place.path))


def _tail(path: str) -> str:
    """The study's folder and the file's name, which are enough to tell images apart."""
    return "/".join(path.split("/")[-2:])
