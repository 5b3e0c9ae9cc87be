"""Which of the files on a command line belong to one study."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from cxreport.errors import CxreportError, Refusal
from cxreport.imaging.read import read_tags

MOST_UNGROUPED = 3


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
            inside = (file for file in sorted(path.rglob("[!.]*")) if file.is_file())
            yield from (file for file in inside if file.name.upper() != "DICOMDIR")
        elif path.exists():
            yield path
        else:
            raise CxreportError(f"{path} does not exist.")


def _study_of(file: Path) -> str | Path | None:
    try:
        tags = read_tags(file)
    except Refusal:
        return file
    return tags.study_uid or (file if tags.sop_class else None)
