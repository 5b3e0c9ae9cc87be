"""The sources, and which of them reads a folder."""

from collections.abc import Sequence
from pathlib import Path

from cxreport.data import listing
from cxreport.data.export import Export
from cxreport.data.rejections import Rejections
from cxreport.data.settings import DataSettings
from cxreport.data.sources.chexpert_plus import CheXpertPlus
from cxreport.data.sources.hospital import Hospital
from cxreport.data.sources.kaggle_iu import KaggleIU
from cxreport.data.sources.mimic import Mimic
from cxreport.data.sources.open_i import OpenI
from cxreport.data.sources.r2gen import R2Gen
from cxreport.data.sources.source import Source
from cxreport.errors import CxreportError

# The first that recognises a folder reads it.
SOURCES: list[type[Source]] = [KaggleIU, OpenI, Mimic, CheXpertPlus, R2Gen, Hospital]


def open_sources(
    folders: Sequence[Path], settings: DataSettings, private: Path, rejections: Rejections
) -> list[Source]:
    sources: list[Source] = []
    for folder in folders:
        files = listing.list_files(folder)
        export = Export(files, private, rejections)
        kind = next((kind for kind in SOURCES if kind.recognises(export)), None)
        if kind is None:
            raise CxreportError(
                f"{folder} is in none of the known layouts ({', '.join(kind.name for kind in SOURCES)}). "
                "Give the unzipped folder that holds both the images and the reports: a hospital's DICOM "
                "files need a CSV or xlsx table. If the two lie apart, make a folder with a link to each."
            )
        if kind.spans_folders and (same := [source for source in sources if isinstance(source, kind)]):
            same[0].export.add(files)
        else:
            sources.append(kind(export, settings))
    return sources
