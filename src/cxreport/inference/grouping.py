"""Which of the files on a command line belong to one study."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from pydicom.uid import UID

from cxreport.errors import CxreportError, Refusal
from cxreport.imaging.read import read_tags

MOST_UNGROUPED = 3

_NEVER_IMAGES = {"dicomdir", "thumbs.db", "desktop.ini"}


def group_into_studies(paths: Sequence[Path], each: bool) -> list[list[Path]]:
    """In the order of each study's first file. A file that cannot be read stays in, to be refused by name."""
    files = list(dict.fromkeys(_files(paths)))
    if not files:
        raise CxreportError("There is no file in those folders. Give DICOM, PNG or JPEG files.")
    if each:
        return [[file] for file in files]
    studies: dict[str | Path | None, list[Path]] = {}
    for file in files:
        studies.setdefault(_study_of(file), []).append(file)
    if len(studies.get(None, [])) > MOST_UNGROUPED:
        raise CxreportError(
            f"{len(studies[None])} of these images do not say which study they belong to, and at most "
            f"{MOST_UNGROUPED} are taken as one. Give one study's images, or add --each to draft each alone."
        )
    return list(studies.values())


def _files(paths: Sequence[Path]) -> Iterator[Path]:
    for path in paths:
        if path.is_dir():
            yield from sorted(_within(path))
        elif path.exists():
            yield path
        else:
            raise CxreportError(f"{path} does not exist.")


def _within(folder: Path) -> Iterator[Path]:
    """A broken link, or one to a folder, stays in to be refused: no study may go missing unsaid."""
    for entry in folder.iterdir():
        if entry.name.startswith(".") or entry.name.lower() in _NEVER_IMAGES:
            continue
        if entry.is_dir(follow_symlinks=False):
            yield from _within(entry)
        elif entry.is_file() or entry.is_symlink():
            yield entry


def _study_of(file: Path) -> str | Path | None:
    """Its Study Instance UID, the file itself if it stands alone, or None for a PNG or JPEG."""
    try:
        tags = read_tags(file)
    except Refusal:
        return file
    if not tags.sop_class:
        return tags.study_uid or None
    # A dose report or a presentation state has its study's UID, and must not get the images refused.
    is_image = tags.pixel_count or "Image Storage" in UID(tags.sop_class).name
    return tags.study_uid if tags.study_uid and is_image else file
