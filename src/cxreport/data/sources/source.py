"""What every source provides."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

from cxreport.data.export import Export
from cxreport.data.listing import File
from cxreport.data.reader import Reader
from cxreport.data.settings import DataSettings
from cxreport.data.study import Place, Study
from cxreport.imaging.settings import Rendering


class Source(ABC):
    name: ClassVar[str]
    spans_folders: ClassVar[bool] = True
    """Whether several folders of this layout are parts of one collection."""

    def __init__(self, export: Export, settings: DataSettings) -> None:
        self.export = export
        self.settings = settings
        self.rejections = export.rejections

    @staticmethod
    @abstractmethod
    def recognises(export: Export) -> bool:
        """Judged from the names of the files."""

    @abstractmethod
    def rendering(self) -> Rendering:
        """How DICOM must be rendered to look like this source's images."""

    @abstractmethod
    def studies(self, reader: Reader) -> Iterator[Study]:
        """Every row ends in a study or in `self.rejections`. `reader` is there for DICOM headers."""

    def rows(self, table: File, *required: str, optional: Sequence[str] = ()) -> Iterator[tuple[Any, ...]]:
        """The place of each row, then its cells in the order asked for."""
        names = [*required, *optional]
        frame = self.export.table(table, {name: [name] for name in names}, required)
        places = (Place(table.path, line) for line in frame.index.tolist())
        return zip(places, *(frame[name].tolist() for name in names), strict=True)

    def missing_image(self, listed_at: Place, name: str) -> None:
        self.rejections.add(listed_at, "image", "missing_image", f"The image {name} is not in the export.")
