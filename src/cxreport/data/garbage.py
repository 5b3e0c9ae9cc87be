"""Frees the private files that the current manifest does not need. All of them can be made again."""

import shutil
from collections.abc import Collection
from pathlib import Path

from filelock import FileLock

from cxreport.data import site_key
from cxreport.data.export import UNPACKED_FOLDER
from cxreport.data.ingest import LOCK_NAME
from cxreport.data.reader import Reader
from cxreport.data.settings import WorkerSettings
from cxreport.data.site_key import SiteKey
from cxreport.data.store import ArrayStore, image_store
from cxreport.data.workers import Workers
from cxreport.imaging.settings import PixelRecipe
from cxreport.settings import Limits


def collect(
    private: Path, images: set[str], recipe: PixelRecipe, limits: Limits, features: ArrayStore | None
) -> None:
    """Without `features` it is not known which feature store is wanted, so they all stay."""
    key = SiteKey.open(private / site_key.FILE_NAME)
    with FileLock(private / LOCK_NAME):
        with Reader(private, key, recipe, limits, Workers(WorkerSettings())) as reader:
            reader.keep_only(images)
        remove_folders(private / UNPACKED_FOLDER, but=[])
        if features:
            features.keep_only(images)
            remove_folders(features.root, but=[features.folder, image_store(private, recipe).folder])


def remove_folders(parent: Path, but: Collection[Path]) -> None:
    for folder in parent.glob("*"):
        if folder.is_dir() and folder not in but:
            shutil.rmtree(folder)


def size(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
