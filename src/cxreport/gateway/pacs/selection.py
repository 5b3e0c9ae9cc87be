"""Which of a study's images are read. Nobody picked them, so the PACS has sent all that it holds."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

from pydicom import Dataset, uid

from cxreport.gateway.results.instance import header_of
from cxreport.imaging.dicom_file import is_for_processing, number, sop_class, text
from cxreport.imaging.header import tags_of
from cxreport.inference.screen_tags import NOT_A_CHEST, other_modality

# Where the model refuses one image of several for one of these, it is given the others.
NOT_FOR_THIS_MODEL = (NOT_A_CHEST, "lateral_not_learned")

_RADIOGRAPHS = (uid.ComputedRadiographyImageStorage, uid.DigitalXRayImageStorageForPresentation)
_CHEST = re.compile(r"CHEST|THORAX|LUNG|RIB|CXR")
_CAPTURE, _OTHER_PART = "secondary_capture", "other_body_part"
_REASONS = {
    _OTHER_PART: "labelled as another body part",
    _CAPTURE: "a screen capture or a scanned page",
    NOT_A_CHEST: "not a chest radiograph",
    "lateral_not_learned": "a lateral view, which this model has not learned",
    "for_processing": "raw detector data",
    "multi_frame": "several frames",
}
# Better first. Only the best kind that a study holds is read.
_KINDS = ["", _OTHER_PART, _CAPTURE, "for_processing", "multi_frame", NOT_A_CHEST]


def select(images: Mapping[str, Path]) -> tuple[list[str], dict[str, str]]:
    """The images to read, in the PACS's order and not that of their arrival; and why not each other one."""
    headers = {name: header_of(path) for name, path in images.items()}
    names_chest = any(
        _CHEST.search(tags_of(one).body_part) and not _kind(one, False) for one in headers.values()
    )
    kinds = {
        name: _kind(headers[name], names_chest) for name in sorted(headers, key=lambda n: _place(headers[n]))
    }
    best = min(kinds.values(), key=_KINDS.index)
    chosen = [name for name, kind in kinds.items() if kind == best]
    if best not in ("", _CAPTURE):
        chosen = chosen[:1]  # enough for a refusal that names the cause, and not the size of a CT
    return chosen, {name: kind for name, kind in kinds.items() if name not in chosen}


def not_read(codes: Iterable[str]) -> list[str]:
    """A warning, so that a draft never passes for a reading of the whole study."""
    counts = Counter(_REASONS.get(code, f"refused as {code}") for code in codes)
    reasons = "; ".join(f"{count} ({reason})" for reason, count in sorted(counts.items()))
    return [f"Images in this study that were not read: {reasons}."] * bool(counts)


def _kind(header: Dataset, names_chest: bool) -> str:
    """Body parts are often wrong, so one counts only beside an image that is labelled as a chest."""
    tags = tags_of(header)
    if other_modality(tags):
        return NOT_A_CHEST
    if is_for_processing(header):
        return "for_processing"
    if (number(header, "NumberOfFrames") or 1) > 1:
        return "multi_frame"
    if sop_class(header) not in _RADIOGRAPHS:
        return _CAPTURE
    return _OTHER_PART if names_chest and tags.body_part and not _CHEST.search(tags.body_part) else ""


def _place(header: Dataset) -> tuple[float, float, str]:
    series, instance = (number(header, name) or 0 for name in ("SeriesNumber", "InstanceNumber"))
    return series, instance, text(header, "SOPInstanceUID")
