"""Pictures that are not of a chest. Those that stand for other radiographs borrow a chest's tissue."""

import string
from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFilter

from cxreport.data.phantoms.canvas import SIDE, Layer, bands, step
from cxreport.training.screening.chests import X, Y, collimated, image_of, layer_of, mottle, processed


def negative(number: int, chest: Layer, rng: Generator) -> Layer:
    """The kinds take turns by `number`."""
    layer = _KINDS[number % len(_KINDS)](chest, rng)
    return processed(collimated(layer, rng) if rng.random() < 0.3 else layer, rng)


def _cropped(chest: Layer, left: float, top: float, width: float, height: float) -> Layer:
    box = (SIDE * left, SIDE * top, SIDE * (left + width), SIDE * (top + height))
    return layer_of(image_of(chest).crop(box))


def _close_up(chest: Layer, rng: Generator) -> Layer:
    side = rng.uniform(0.2, 0.4)
    left, top = rng.uniform(0, 1 - side, 2)
    return np.rot90(_cropped(chest, left, top, side, side), int(rng.integers(4)))


def _shoulder(chest: Layer, rng: Generator) -> Layer:
    side = rng.uniform(0.28, 0.42)
    return _cropped(chest, rng.choice([0, 1 - side]), 0, side, side)


def _spine(chest: Layer, rng: Generator) -> Layer:
    width = rng.uniform(0.16, 0.28)
    return _cropped(chest, 0.5 - width / 2, rng.choice([0, 0.5]), width, rng.uniform(0.25, 0.5))


def _belly(chest: Layer, rng: Generator) -> Layer:
    """The film's lowest part. An abdominal film shows the bases of the lungs too."""
    top, margin = rng.uniform(0.6, 0.75), rng.uniform(0, 0.15)
    belly = _cropped(chest, margin, top, 1 - 2 * margin, 1 - top)
    return (belly - belly.min()) / (np.ptp(belly) + 1e-3)


def _abdomen(chest: Layer, rng: Generator) -> Layer:
    """What lies below the diaphragm, drawn out, with a spine, gas in the bowel and the wings of a pelvis."""
    top, out = rng.uniform(0.7, 0.85), abs(X - rng.normal(0.5, 0.02))
    tissue = 0.7 * _cropped(chest, 0, top, 1, 1 - top)
    spine = step(0.06 - out, 0.02) * (0.4 + 0.6 * bands(Y * rng.uniform(8, 12), 0.8))
    gas = step(mottle(14, rng) + 0.4 * mottle(40, rng) - 0.9, 0.8) * step(0.36 - out, 0.1)
    hip = np.hypot(out - 0.24, Y - rng.uniform(0.55, 0.95))
    pelvis = step(0.19 - hip, 0.015) * (0.4 + 3 * hip)
    return tissue + rng.uniform(0.1, 0.25) * (spine + pelvis) - rng.uniform(0.1, 0.3) * gas


def _limb(chest: Layer, rng: Generator) -> Layer:
    """Long bones with a joint, side by side as in a leg or fanned out as in a hand."""
    count = rng.choice([1, 1, 2, 5])
    radius, lean = rng.uniform(0.06, 0.12) / count**0.7, rng.normal(0, 0.2)
    flesh, bone = np.zeros((2, SIDE, SIDE), np.float32)
    for place in np.arange(count) - (count - 1) / 2:
        across = abs(X - 0.5 - lean * (Y - 0.5) - place * radius * (3 + (count > 2) * 4 * (1 - Y)))
        joint = abs((Y - rng.normal(0.5, 0.05)) * (3 if count > 2 else 1) % 1 - 0.5 * (count > 2))
        joint = np.minimum(joint, 1 - joint)
        shaft = radius * (1 + 0.9 * np.exp(-((joint / 0.12) ** 2)))
        bone += step(shaft - across, 0.01) * step(joint - 0.012, 0.01) * (0.6 + 0.4 * (across / shaft) ** 2)
        flesh = np.maximum(flesh, np.sqrt((1 - (across / (2.8 * radius)) ** 2).clip(min=0)))
    limb = 0.35 * flesh + bone * (0.25 + 0.35 * _close_up(chest, rng) + 0.03 * mottle(90, rng))
    return np.rot90(limb, rng.choice([0, 0, 1, 2]))


def _slice(chest: Layer, rng: Generator) -> Layer:
    """A skull, or a slice through the body, which may show two lungs."""
    width, height = rng.uniform(0.3, 0.48, 2)
    radius = np.hypot((X - 0.5) / width, (Y - 0.5) / height) + 0.03 * mottle(5, rng)
    inside = 0.2 + 0.5 * _close_up(chest, rng) + 0.15 * step(mottle(12, rng) - 0.7, 0.2)
    if rng.random() < 0.5:
        lungs = np.hypot((abs(X - 0.5) / width - 0.45) / 0.33, (Y - 0.5) / height / 0.65)
        inside *= 1 - 0.85 * step(1 - lungs + 0.1 * mottle(7, rng), 0.05) * step(1.5 - mottle(60, rng), 0.5)
    rim = rng.uniform(0, 0.6) * step(0.05 - abs(radius - 0.9), 0.04)
    return step(1 - radius, 0.02) * (inside + rim)


def _breast(chest: Layer, rng: Generator) -> Layer:
    radius = np.hypot(X / rng.uniform(0.5, 0.9), (Y - 0.5) / rng.uniform(0.35, 0.55))
    strands = np.exp(-abs(mottle(20, rng) + mottle(50, rng)) * 2)
    tissue = (1 - radius**2).clip(min=0) ** 0.3 * (0.5 * _close_up(chest, rng) + 0.2 * strands + 0.1)
    return tissue[:, :: rng.choice([1, -1])]


def _fan(chest: Layer, rng: Generator) -> Layer:
    """An ultrasound's sector."""
    inside = (abs(X - 0.5) < rng.uniform(0.5, 1) * Y) & (np.hypot(X - 0.5, Y) < rng.uniform(0.75, 0.95))
    return inside * _close_up(chest, rng) * (0.7 + 0.25 * mottle(10, rng) + 0.25 * mottle(120, rng))


def _shuffled(chest: Layer, rng: Generator) -> Layer:
    count = rng.choice([4, 8])
    tiles = [tile for row in np.vsplit(chest, count) for tile in np.hsplit(row, count)]
    order = rng.permutation(count**2).reshape(count, count)
    return np.block([[np.rot90(tiles[index], int(rng.integers(4))) for index in row] for row in order])


def _texture(chest: Layer, rng: Generator) -> Layer:
    roughness = rng.uniform(-1.2, 0.2)
    noise = np.sum([cells**roughness * mottle(cells, rng) for cells in (3, 6, 16, 40, 100, SIDE)], axis=0)
    return step(noise / noise.std(), rng.uniform(1, 6))


def _scene(chest: Layer, rng: Generator) -> Layer:
    """Shapes of every size that hide each other, which is how photographs look to a first approximation."""
    picture = image_of(_texture(chest, rng))
    pen = ImageDraw.Draw(picture)
    for radius in sorted(SIDE * 0.4 * rng.random(rng.integers(10, 200)) ** 4 + 2, reverse=True):
        circle = (*SIDE * rng.random(2), radius)
        pen.regular_polygon(circle, int(rng.choice([3, 4, 30])), rng.uniform(0, 90), int(rng.integers(256)))
    return layer_of(picture.filter(ImageFilter.GaussianBlur(rng.random()))) + 0.2 * _texture(chest, rng) - 0.1


def _page(chest: Layer, rng: Generator) -> Layer:
    """Text, boxes and a chart, as in a scanned form or a screenshot."""
    paper, size = int(rng.choice([0, 40, 230, 255])), int(rng.integers(10, 30))
    page = Image.new("L", (2 * SIDE, 2 * SIDE), paper)
    pen = ImageDraw.Draw(page)
    for top in range(size, int(rng.uniform(0.3, 2) * SIDE), 2 * size):
        line = "".join(rng.choice(list(string.ascii_letters + " " * 10), rng.integers(5, 50)))
        pen.text((size, top), line, fill=255 - paper, font_size=size)
    for _ in range(rng.integers(5)):
        corners = np.sort(2 * SIDE * rng.random((2, 2)), axis=0)
        pen.rectangle(corners.ravel().tolist(), int(rng.integers(256)), 255 - paper)
    trace = SIDE * (1.5 + 0.05 * rng.standard_normal(64).cumsum())
    pen.line(list(zip(range(0, 2 * SIDE, 8), trace, strict=True)), fill=255 - paper, width=2)
    return layer_of(page)


_KINDS: tuple[Callable[[Layer, Generator], Layer], ...] = (
    *(_abdomen, _limb, _slice, _close_up) * 2,
    *(_belly, _shoulder, _spine, _breast, _fan, _shuffled, _texture, _scene, _page),
)
