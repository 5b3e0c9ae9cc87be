"""An export's files, by path, size and time. No file is opened, so this is quick at any size."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from cxreport.errors import CxreportError

UNREADABLE = -1


class File(NamedTuple):
    path: str
    size: int
    """UNREADABLE for a broken link, a folder that cannot be listed, or a thing that is not a plain file."""
    modified: int

    @property
    def name(self) -> str:
        return self.path[self.path.rfind(os.sep) + 1 :]


def export_folders(paths: Iterable[Path], outputs: Path) -> list[Path]:
    """A file, such as annotation.json, stands for the folder that holds it."""
    return list(dict.fromkeys(_export_folder(path, outputs) for path in paths))


def _export_folder(path: Path, outputs: Path) -> Path:
    if not path.exists():
        raise CxreportError(f"There is no export at {path}. Check the path, and that its drive is mounted.")
    folder = (path if path.is_dir() else path.parent).resolve()
    if outputs.resolve().is_relative_to(folder):
        raise CxreportError(
            f"The export {folder} holds the folder that cxreport writes to. Move one out of the other."
        )
    return folder


def list_files(root: Path) -> list[File]:
    """Sorted by path. Links are followed, and each folder is listed once."""
    files: list[File] = []
    waiting, seen = [str(root)], set()
    while waiting:
        folder = waiting.pop()
        try:
            status = os.stat(folder)  # noqa: PTH116 (Path objects would double the time of a scan)
            if (identity := (status.st_dev, status.st_ino)) in seen:
                continue
            seen.add(identity)
            with os.scandir(folder) as entries:
                inside = []
                for entry in entries:
                    if file := _file(entry):
                        files.append(file)
                    else:
                        inside.append(entry.path)
            waiting += sorted(inside, reverse=True)
        except OSError:
            files.append(File(folder, UNREADABLE, 0))
    if all(file.size == UNREADABLE for file in files):
        raise CxreportError(
            f"The export {root} is empty, or may not be read. Check the path, and that its drive is mounted."
        )
    return sorted(files)


def digest(files: Iterable[File]) -> bytes:
    total = hashlib.sha256()
    for path, size, modified in files:
        total.update(os.fsencode(f"{path}\0{size}\0{modified}\0"))
    return total.digest()


def _file(entry: os.DirEntry[str]) -> File | None:
    """None for a folder."""
    try:
        if entry.is_dir():
            return None
        status = entry.stat()
        return File(entry.path, status.st_size if entry.is_file() else UNREADABLE, status.st_mtime_ns)
    except OSError:
        return File(entry.path, UNREADABLE, 0)
