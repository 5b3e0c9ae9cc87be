"""Each model's best and worst cases, with image, reference and draft. The page is patient-level."""

import base64
import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from cxreport.evaluation.clinical import IS_ABNORMAL, Labels
from cxreport.evaluation.evidence import Evidence
from cxreport.pages.render import render
from cxreport.text.findings import FINDINGS

_CASES = 6


@dataclass(frozen=True)
class Case:
    name: str
    pictures: list[str]
    reference: str
    draft: str
    found: list[str]
    missed: list[str]
    invented: list[str]


def gallery_page(
    models: Sequence[Evidence],
    names: Sequence[str],
    images_of: Callable[[int], NDArray[np.uint8]],
    synthetic: bool,
) -> str:
    """`names` and `images_of` go by the row of a study in the evidence."""

    def case(evidence: Evidence, row: int) -> Case:
        found, missed, invented = (
            [FINDINGS[column] for column in np.flatnonzero(labels[row])] for labels in _outcomes(evidence)
        )
        pictures = [_address(image) for image in images_of(row)[:2]]
        return Case(
            names[row], pictures, evidence.references[row], evidence.drafts[row], found, missed, invented
        )

    cases = {
        evidence.model: {
            title: [case(evidence, row) for row in rows] for title, rows in pick(evidence).items()
        }
        for evidence in models
    }
    return render(Path(__file__).with_name("gallery.html"), cases=cases, synthetic=synthetic)


def pick(evidence: Evidence) -> dict[str, list[int]]:
    """The worst have the most errors, misses first. The best have the most findings right, less errors."""
    found, missed, invented = (labels.sum(axis=1) for labels in _outcomes(evidence))
    errors = missed + invented
    worst = [row for row in np.lexsort((-missed, -errors))[:_CASES].tolist() if errors[row]]
    best = [row for row in np.lexsort((errors, errors - found)).tolist() if row not in worst]
    return {"worst": worst, "best": best[:_CASES]}


def _outcomes(evidence: Evidence) -> tuple[Labels, Labels, Labels]:
    reference, draft = (evidence.labels[name] & IS_ABNORMAL for name in ("reference", "draft"))
    return reference & draft, reference & ~draft, draft & ~reference


def _address(pixels: NDArray[np.uint8]) -> str:
    jpeg = io.BytesIO()
    Image.fromarray(pixels).save(jpeg, "JPEG", quality=88)
    return "data:image/jpeg;base64," + base64.b64encode(jpeg.getvalue()).decode()
