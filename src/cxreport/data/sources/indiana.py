"""The ids of the Indiana University collection, which each of its layouts spells in its own way."""

import re

from cxreport.data.listing import File

_STUDY = re.compile(r"(?:CXR)?(\d+)(?:_.*)?", re.IGNORECASE)
_IMAGE = re.compile(r"(?:CXR)?(\d+)_(?:\d+_)?IM-([\d-]+)", re.IGNORECASE)


def study_id(name: str) -> str | None:
    """12, CXR12 and CXR12_IM-0133 are one study."""
    match = _STUDY.fullmatch(name)
    return f"iu/{int(match[1])}" if match else None


def image_id(name: str) -> str | None:
    """CXR12_IM-0133-1001.png and 12_IM-0133-1001.dcm.jpg are one image."""
    match = _IMAGE.match(name)
    return f"{match[1]}_{match[2]}" if match else None


def image_id_of(file: File) -> str | None:
    return image_id(file.name)
