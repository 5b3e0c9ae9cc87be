"""The files of an export, as a source sees them."""

import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Collection, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

import pandas as pd

from cxreport import console
from cxreport.data import listing
from cxreport.data.listing import UNREADABLE, File
from cxreport.data.rejections import Rejections
from cxreport.data.study import Place
from cxreport.data.tables import read_table
from cxreport.errors import CxreportError

UNPACKED_FOLDER = "unpacked"
RASTERS = (".png", ".jpg", ".jpeg")
_IMAGES = (*RASTERS, ".dcm")
_DOCUMENTS = (".csv", ".tsv", ".xlsx", ".json", ".xml", ".gz", ".tgz", ".zip")


class Export:
    """It keeps account: a file that no source claims, and none rejects, is rejected by `reject_the_rest`."""

    def __init__(self, files: Sequence[File], private: Path, rejections: Rejections) -> None:
        self.files: list[File] = []
        self.rejections = rejections
        self._private = private
        self._documents: list[File] = []
        self._unusable: list[File] = []
        self._claimed: set[str] = set()
        self.add(files)

    def add(self, files: Sequence[File]) -> None:
        for file in files:
            name = file.name.lower()
            if file.size == UNREADABLE or name.startswith((".", "~$")):  # Finder's and Excel's leavings
                self._unusable.append(file)
                continue
            self.files.append(file)
            if name.endswith(_DOCUMENTS):
                self._documents.append(file)

    def documents(self, *patterns: str) -> list[File]:
        """The tables, XML files and archives whose names, in lower case, match a pattern like "*.csv"."""
        return [file for file in self._documents if any(fnmatchcase(file.name.lower(), p) for p in patterns)]

    def document(self, *patterns: str) -> File | None:
        """For a file that a layout has only one of."""
        found = self.documents(*patterns)
        if len(found) > 1:
            raise CxreportError(
                f"The export holds {len(found)} files named like {patterns[0]}. Keep one of them, "
                "or give the folder that holds just one."
            )
        return found[0] if found else None

    def images(self, identify: Callable[[File], str | None]) -> dict[str, File]:
        """Image files by the id that their path gives. A PNG or JPEG is preferred to its DICOM."""
        found: dict[str, File] = {}
        for suffixes in (RASTERS, (".dcm",)):
            for file in self.files:
                if not file.path.lower().endswith(suffixes) or (image := identify(file)) is None:
                    continue
                if found.setdefault(image, file) is not file:
                    detail = "The export holds this image in another file too."
                    self.rejections.add(Place(file.path), "image", "duplicate_image", detail)
        return found

    def table(
        self, file: File, columns: Mapping[str, Sequence[str]], required: Collection[str]
    ) -> pd.DataFrame:
        self.claim(file.path)
        return read_table(Path(file.path), columns, required)

    def unpack(self, archive: File) -> None:
        """Adds an archive's files. It is unpacked once, since gzip cannot be read out of order."""
        folder = self._private / UNPACKED_FOLDER / listing.digest([archive]).hex()[:16]
        if not folder.exists():
            console.say(f"Unpacking {archive.name}")
            partial = folder.with_suffix(".partial")
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir(parents=True)
            _extract(archive, partial)
            partial.rename(folder)
        self.claim(archive.path)
        self.add(listing.list_files(folder))

    def claim(self, path: str) -> None:
        self._claimed.add(path)

    def reject_the_rest(self) -> None:
        rejected = self.rejections.paths()
        for file in self._unusable:
            if file.size == UNREADABLE:
                detail = "It is a broken link, is not a plain file, or may not be read."
                self.rejections.add(Place(file.path), "image", "unreadable_file", detail)
            else:
                self.rejections.add(Place(file.path), "other", "stray_file", "It is a hidden or lock file.")
        for file in self.files:
            if file.path in self._claimed or file.path in rejected:
                continue
            if file.path.lower().endswith(_IMAGES):
                self.rejections.add(Place(file.path), "image", "no_report", "No report names this image.")
            else:
                self.rejections.add(Place(file.path), "other", "stray_file", "The source has no use for it.")


def _extract(archive: File, folder: Path) -> None:
    try:
        if archive.path.lower().endswith(".zip"):
            with zipfile.ZipFile(archive.path) as zipped:
                zipped.extractall(folder)
        else:
            with tarfile.open(archive.path) as tarred:
                tarred.extractall(folder)
    except tarfile.FilterError:
        raise CxreportError(
            f"{archive.name} holds a device file, or a path or link that leads out of its folder. "
            "The published archive has none: download that one."
        ) from None
    except tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError:
        raise CxreportError(f"{archive.name} is damaged or incomplete. Download it again.") from None
