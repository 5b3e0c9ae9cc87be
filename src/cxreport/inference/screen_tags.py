"""What the headers alone rule out. A tag that is empty, or often wrong, rules nothing out."""

import re
from collections.abc import Sequence
from itertools import combinations

from cxreport.errors import Refusal
from cxreport.imaging.radiograph import Tags

NOT_A_CHEST = "not_a_chest_radiograph"

# Scanned film and converted pictures come as OT, SC or DOC, so only their pixels can tell.
_OTHER_MODALITIES = {"CT", "MR", "US", "MG", "NM", "PT", "XA", "RF", "IO", "PX", "ES", "OP", "SM", "BMD"}
_IMAGE_STORAGE = "1.2.840.10008.5.1.4.1.1."
_OTHER_CLASSES = {"1.2": "MG", "1.3": "IO", "2": "CT", "4": "MR", "6": "US", "20": "NM", "128": "PT"}


def check_tags(headers: Sequence[Tags], youngest: float) -> None:
    for index, tags in enumerate(headers):
        if modality := other_modality(tags):
            message = f"The image is not a chest radiograph: its header says {modality}. Send a chest X-ray."
            raise of_image(Refusal(NOT_A_CHEST, message), index, len(headers))
    for one, other in combinations(headers, 2):
        if difference := _difference(one, other):
            raise Refusal(
                "two_patients", f"The images carry different {difference}. Send one study at a time."
            )
    # Both must differ: a study can span midnight, and an anonymiser may give each image a UID of its own.
    if any(
        _differ(one.study_date, other.study_date) and _differ(one.study_uid, other.study_uid)
        for one, other in combinations(headers, 2)
    ):
        raise Refusal(
            "two_studies",
            "The images are of different studies, on different days. Leave out any earlier film.",
        )
    if any(tags.age is not None and tags.age < youngest for tags in headers):
        raise Refusal(
            "child",
            f"The patient is under {youngest:g}, and this model has not learned from patients so young. "
            "Have the study read without a draft.",
        )


def of_image(refusal: Refusal, index: int, count: int) -> Refusal:
    """Says which image is meant, where there are several."""
    which = f"Image {index + 1} of {count}: " if count > 1 else ""
    return Refusal(refusal.code, which + refusal.message, index)


def other_modality(tags: Tags) -> str | None:
    if tags.modality in _OTHER_MODALITIES:
        return tags.modality
    kind = tags.sop_class.removeprefix(_IMAGE_STORAGE) + "."
    return next((name for branch, name in _OTHER_CLASSES.items() if kind.startswith(f"{branch}.")), None)


def _difference(one: Tags, other: Tags) -> str | None:
    if _differ(one.patient_id, other.patient_id):
        return "patient ids"
    if _differ(one.birth_date, other.birth_date):
        return "birth dates"
    # One unit may write a middle name, or the names in another order, and another not.
    first, second = (set(re.findall(r"[^\W_]+", tags.patient_name.casefold())) for tags in (one, other))
    return None if first <= second or second <= first else "patient names"


def _differ(one: str, other: str) -> bool:
    return bool(one and other) and one != other
