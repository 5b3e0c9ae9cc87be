"""Heat maps as Secondary Captures. Each holds the whole draft too, for a viewer that shows no SR."""

from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from pydicom import Dataset
from pydicom.uid import SecondaryCaptureImageStorage

from cxreport.gateway.results import wording
from cxreport.gateway.results.instance import new_instance, new_uid, plain, references
from cxreport.imaging.radiograph import Radiograph
from cxreport.imaging.settings import PixelRecipe
from cxreport.inference.draft import Draft, Grid
from cxreport.inference.overlays import overlay
from cxreport.text.claims import claims_of

_WIDTH, _MARGIN, _PANEL_HEIGHT = 1120, 16, 640
_AMBER, _WHITE = (255, 200, 70), (235, 235, 235)
_INDENT = "    "

PANEL = PixelRecipe(size=_PANEL_HEIGHT)


def heat_map_captures(
    draft: Draft, images: Sequence[Path], radiographs: Sequence[Radiograph], number: int = 1
) -> list[Dataset]:
    """One series. The radiographs are the images read with `PANEL`. `number` counts the study's results."""
    series = new_instance(images, SecondaryCaptureImageStorage, "AI heat map, unverified", number)
    series.ImageType = ["DERIVED", "SECONDARY"]
    series.ConversionType = "WSD"
    series.BodyPartExamined, series.PatientOrientation = "CHEST", ""
    if sources := [one.item() for one in references(images)]:
        series.SourceImageSequence = sources
    whole_draft = _writing(wording.whole(draft), 18, _WHITE)
    captures = []
    for index, (caption, grids) in enumerate(_subjects(draft, len(images)), start=1):
        heading = _writing(["AI DRAFT, UNVERIFIED", caption], 24, _AMBER)
        sheet = np.vstack([np.asarray(part) for part in (heading, *_panels(radiographs, grids), whole_draft)])
        capture = deepcopy(series)
        capture.set_pixel_data(sheet, "RGB", 8, generate_instance_uid=False)
        capture.SOPInstanceUID, capture.InstanceNumber = new_uid(), index
        captures.append(capture)
    return captures


def _subjects(draft: Draft, images: int) -> list[tuple[str, list[Grid]]]:
    """Each sentence that asserts a finding. With none, the draft as a whole."""
    mapped = {
        one.text: one.heat_maps for one in draft.sentences if one.heat_maps and one.section == "findings"
    }
    asserting = [
        (f"Where the model looked for: {text}", grids)
        for text, grids in mapped.items()
        if claims_of(text).asserted
    ]
    if asserting:
        return asserting
    if mapped:
        caption = "Where the model looked for the draft as a whole. The colour marks no finding."
        return [(caption, np.mean(list(mapped.values()), axis=0).tolist())]
    return [("This draft has no heat map. The lack of colour is not a normal result.", [[[0.0]]] * images)]


def _panels(radiographs: Sequence[Radiograph], grids: Sequence[Grid]) -> Iterator[Image.Image]:
    """Rows of two."""
    pairs = list(zip(radiographs, grids, strict=True))
    for start in range(0, len(pairs), 2):
        shown = pairs[start : start + 2]
        width = _WIDTH // len(shown) - _MARGIN
        views = [
            overlay(one, grid, min(max(width * one.rows // one.columns, 1), _PANEL_HEIGHT))
            for one, grid in shown
        ]
        row = Image.new("RGB", (_WIDTH, max(view.height for view in views)))
        for index, view in enumerate(views):
            centre = _WIDTH * (2 * index + 1) // (2 * len(views))
            row.paste(view, (centre - view.width // 2, (row.height - view.height) // 2))
        yield row


def _writing(paragraphs: Sequence[str], size: int, colour: tuple[int, int, int]) -> Image.Image:
    font, leading = ImageFont.load_default(size), round(size * 1.4)
    lines = [line for paragraph in paragraphs for line in _wrapped(plain(paragraph), font.getlength)]
    picture = Image.new("RGB", (_WIDTH, len(lines) * leading + 2 * _MARGIN))
    for index, line in enumerate(lines):
        ImageDraw.Draw(picture).text((_MARGIN, _MARGIN + index * leading), line, colour, font)
    return picture


def _wrapped(paragraph: str, width_of: Callable[[str], float]) -> Iterator[str]:
    line, width = "", 0.0
    for word in paragraph.split():
        needed = width_of(f"{word} ")
        if width + needed > _WIDTH - 2 * _MARGIN:
            yield line
            line, width = _INDENT, width_of(_INDENT)
        line, width = f"{line}{word} ", width + needed
    yield line
