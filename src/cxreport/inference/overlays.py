"""Heat maps painted over the radiograph."""

import math
import textwrap
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from cxreport.imaging.radiograph import Radiograph
from cxreport.imaging.settings import PixelRecipe
from cxreport.inference.draft import Draft, Grid, RawSentence, Sentence
from cxreport.inference.study import Study, read_study
from cxreport.settings import Limits

_SIDE = 512
_WORD_SIDE = 192
_FONT_SIZE, _LINE_HEIGHT, _LETTER_WIDTH = 15, 20, 8
_COOL, _HOT = (230, 60, 20), (255, 225, 60)
_OPACITY = [round(255 * 0.55 * (heat / 255) ** 1.5) for heat in range(256)]


def overlay(radiograph: Radiograph, grid: Grid, height: int = _SIDE) -> Image.Image:
    """In the radiograph's own proportions."""
    size = (max(round(height * radiograph.columns / radiograph.rows), 1), height)
    grey = Image.fromarray(radiograph.pixels).resize(size, Image.Resampling.BICUBIC)
    coarse = Image.fromarray(255 * np.array(grid, dtype=np.float32))
    heat = coarse.resize(size, Image.Resampling.BICUBIC).convert("L")
    return Image.composite(ImageOps.colorize(heat, _COOL, _HOT), grey.convert("RGB"), heat.point(_OPACITY))


def write_overlays(
    draft: Draft, images: Sequence[bytes | Path | str], folder: Path | str, limits: Limits | None = None
) -> None:
    """For a draft that was made with heat maps: a PNG for each sentence, and for each raw one's words."""
    radiographs = read_study(Study(images), PixelRecipe(size=_SIDE), limits or Limits())
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)

    def panel(grids: list[Grid], caption: str, height: int) -> Image.Image:
        views = [overlay(*pair, height) for pair in zip(radiographs, grids, strict=True)]
        return _captioned(_sheet(views, len(views)), caption)

    def write_sentence(sentence: Sentence | RawSentence, title: str, name: str) -> None:
        if sentence.heat_maps:
            panel(sentence.heat_maps, f"{title}: {sentence.text}", _SIDE).save(folder / f"{name}.png")

    for number, sentence in enumerate(draft.sentences, start=1):
        write_sentence(sentence, "AI draft", f"sentence-{number}")
    for number, raw in enumerate(draft.raw.sentences if draft.raw else [], start=1):
        write_sentence(raw, "Raw text, unchecked", f"raw-sentence-{number}")
        if raw.attention:
            words = [panel(word.maps, word.word, _WORD_SIDE) for word in raw.attention]
            _sheet(words, columns=4).save(folder / f"raw-words-{number}.png")


def _sheet(pictures: list[Image.Image], columns: int) -> Image.Image:
    width, height = (max(sides) + 4 for sides in zip(*(picture.size for picture in pictures), strict=True))
    rows = math.ceil(len(pictures) / columns)
    sheet = Image.new("RGB", (width * min(columns, len(pictures)), height * rows))
    for index, picture in enumerate(pictures):
        sheet.paste(picture, (index % columns * width, index // columns * height))
    return sheet


def _captioned(picture: Image.Image, caption: str) -> Image.Image:
    lines = textwrap.wrap(caption, max(picture.width // _LETTER_WIDTH, 1))
    framed = picture.crop((0, -_LINE_HEIGHT * len(lines) - 6, picture.width, picture.height))
    ImageDraw.Draw(framed).text((6, 4), "\n".join(lines), fill="white", font_size=_FONT_SIZE)
    return framed
