"""Chests made sick and badly taken, so that the input gate learns that these are still chests."""

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFilter, ImageOps

from cxreport.data.phantoms.canvas import SIDE, Layer, curve, step
from cxreport.imaging.radiograph import Picture

Y, X = (np.mgrid[:SIDE, :SIDE] / SIDE).astype(np.float32)


def roughened(chest: Layer, rng: Generator) -> Layer:
    for change, chance in ((_whitened, 0.6), (_wired, 0.5), (_moved, 0.8), (collimated, 0.4)):
        if rng.random() < chance:
            chest = change(chest, rng)
    return processed(chest, rng)


def processed(layer: Layer, rng: Generator) -> Layer:
    """As another maker's unit might show it."""
    picture = image_of(layer)
    if rng.random() < 0.4:
        picture = picture.filter(ImageFilter.UnsharpMask(rng.uniform(2, 20), int(rng.integers(60, 220)), 0))
    if rng.random() < 0.3:
        picture = ImageOps.equalize(picture)
    if rng.random() < 0.2:
        picture = picture.filter(ImageFilter.GaussianBlur(rng.uniform(0.5, 1.5)))
    layer = layer_of(picture) ** np.exp(rng.uniform(-0.6, 0.6))
    if rng.random() < 0.25:
        layer = rng.uniform(0, 0.3) + rng.uniform(0.4, 0.7) * layer
    return layer + rng.uniform(0, 0.15) ** 2 * mottle(SIDE, rng)


def collimated(layer: Layer, rng: Generator) -> Layer:
    """With a black or white margin on some sides, and a side marker."""
    margins = rng.uniform(0, 0.14, 4) * (rng.random(4) < 0.6)
    slant = rng.normal(0, 0.05)
    x, y = X + slant * (Y - 0.5), Y - slant * (X - 0.5)
    inside = step(np.min(np.array([x, y, 1 - x, 1 - y]) - margins[:, None, None], axis=0), 0.01)
    picture = image_of(inside * layer + (1 - inside) * rng.choice([0, 0, 0.1, 1]))
    place = tuple(SIDE * rng.uniform(0.03, (0.85, 0.2)))
    ImageDraw.Draw(picture).text(place, rng.choice(["L", "R", "AP", "PORTABLE"]), fill=255, font_size=13)
    return layer_of(picture)


def mottle(cells: int, rng: Generator) -> Layer:
    """Smooth noise of about unit size, with `cells` blotches across."""
    coarse = Image.fromarray(rng.standard_normal((cells, cells), np.float32))
    return np.asarray(coarse.resize((SIDE, SIDE), Image.Resampling.BICUBIC))


def image_of(layer: Layer) -> Image.Image:
    return Image.fromarray((255 * layer.clip(0, 1)).astype(np.uint8))


def picture_of(layer: Layer, size: int) -> Picture:
    return np.asarray(image_of(layer).resize((size, size), Image.Resampling.BICUBIC))


def layer_of(picture: Image.Image | Picture) -> Layer:
    """From 0 to 1, and SIDE pixels a side."""
    image = picture if isinstance(picture, Image.Image) else Image.fromarray(picture)
    return np.asarray(image.resize((SIDE, SIDE), Image.Resampling.BICUBIC), np.float32) / 255


def _whitened(chest: Layer, rng: Generator) -> Layer:
    """Fills one lung or both with patchy fluid, up to the brightness of the heart."""
    smooth = layer_of(image_of(chest).filter(ImageFilter.GaussianBlur(5)))
    air = (np.quantile(smooth, 0.75) - smooth).clip(min=0)
    thorax = step(0.44 - abs(X - 0.5), 0.1) * step(Y - rng.uniform(0.05, 0.45), 0.25)
    side = step(rng.choice([X - 0.5, 0.5 - X, X + 1, X + 1]), 0.1)
    patches = rng.uniform(0.5, 0.95) + 0.15 * mottle(8, rng) + 0.1 * mottle(30, rng) + 0.06 * mottle(80, rng)
    return chest + air * thorax * side * patches.clip(0, 1)


def _wired(chest: Layer, rng: Generator) -> Layer:
    wires = Image.new("L", (2 * SIDE, 2 * SIDE))
    pen = ImageDraw.Draw(wires)
    for _ in range(rng.integers(2, 9)):
        points = curve([(x, y) for x, y in 2 * SIDE * rng.uniform(-0.1, 1.1, (4, 2))])
        pen.line(points, fill=int(rng.integers(90, 255)), width=int(rng.integers(2, 5)))
        pen.circle(points[0], rng.uniform(3, 9), fill=255)
    return chest + 0.4 * layer_of(wires)


def _moved(chest: Layer, rng: Generator) -> Layer:
    """Zoomed, shifted and turned."""
    zoom = rng.uniform(0.8, 1.15) * rng.uniform(0.92, 1.08, 2)
    corner = SIDE * (rng.uniform(-0.07, 0.07, 2) - 0.5 / zoom)  # from the centre
    size = (np.rint(corner + SIDE / zoom) - np.rint(corner)).astype(int).tolist()
    angle = np.radians(rng.normal(0, 7))
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    source = np.column_stack([turn, SIDE + turn @ np.rint(corner)]).ravel().tolist()
    wide = image_of(np.pad(chest, SIDE // 2, mode="edge"))  # the body goes on beyond the film
    return layer_of(wide.transform(size, Image.Transform.AFFINE, source, Image.Resampling.BICUBIC))
