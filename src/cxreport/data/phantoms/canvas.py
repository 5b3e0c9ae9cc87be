"""Soft shapes in the patient's own coordinates: x from the midline, y from the top, in film widths."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFilter

from cxreport.data.phantoms.subject import Patient

Layer = NDArray[Any]
"""A float32 for each pixel."""
Point = tuple[float, float]
Stroke = tuple[Sequence[Point], float]
"""A line through some points, and its width."""

SIDE = 256


def step(depth: Layer, softness: float) -> Layer:
    """1 where `depth` is positive and 0 where it is negative, with an edge about `softness` wide."""
    return 0.5 + 0.5 * np.tanh(depth * (2 / softness))


def bands(phase: Layer, width: float) -> Layer:
    """Stripes around each whole number of `phase`, which cover the share `width`."""
    return step(width / 2 - np.abs(phase - np.round(phase)), 0.12)


def curve(points: Sequence[Point]) -> Sequence[Point]:
    """Rounds a line by cutting its corners, three times over."""
    for _ in range(3):
        cuts = [
            (ax + share * (bx - ax), ay + share * (by - ay))
            for (ax, ay), (bx, by) in pairwise(points)
            for share in (0.25, 0.75)
        ]
        points = [points[0], *cuts, points[-1]]
    return points


class Canvas:
    """The film, on which the patient stands a little off centre and not quite upright."""

    def __init__(self, patient: Patient, rng: Generator) -> None:
        self.rng = rng
        tilt, zoom = rng.uniform(-0.04, 0.04), rng.uniform(0.98, 1.04)
        turn = np.array([[math.cos(tilt), -math.sin(tilt)], [math.sin(tilt), math.cos(tilt)]])
        self._to_film = turn * [patient.width, patient.height] * zoom * SIDE
        self._origin = SIDE * (0.5 + rng.uniform(-0.018, 0.018, 2)) - self._to_film @ [0, 0.5]
        (a, b), (c, d) = np.linalg.inv(self._to_film).tolist()
        across, down = (np.arange(SIDE) - self._origin[:, None]).astype(np.float32)
        self.x: Layer = a * across + b * down[:, None]
        self.y: Layer = c * across + d * down[:, None]

    def oval(self, centre: Point, radii: Point, softness: float = 0.01, lean: float = 0) -> Layer:
        """`lean` moves its lower end to the right."""
        y = self.y - centre[1]
        x = self.x - centre[0] - lean * y
        distance = np.sqrt((x / radii[0]) ** 2 + (y / radii[1]) ** 2)
        return step(1 - distance, softness / min(radii))

    def strokes(self, strokes: Iterable[Stroke], blur: float = 0.6) -> Layer:
        image = Image.new("L", (2 * SIDE, 2 * SIDE))
        pen = ImageDraw.Draw(image)
        for points, width in strokes:
            on_film = 2 * (np.array(points) @ self._to_film.T + self._origin)
            pen.line(on_film.ravel().tolist(), fill=255, width=round(2 * SIDE * width), joint="curve")
        return np.asarray(image.reduce(2).filter(ImageFilter.GaussianBlur(blur)), np.float32) / 255

    def mottle(self, cells: int) -> Layer:
        """Smooth noise of about unit size, with `cells` blotches across."""
        coarse = Image.fromarray(self.rng.standard_normal((cells, cells), np.float32))
        return np.asarray(coarse.resize((SIDE, SIDE), Image.Resampling.BICUBIC))

    def vessels(self, hila: Iterable[tuple[Point, Sequence[float]]]) -> Layer:
        """Trees that fan out from each hilum, in directions given in degrees clockwise from the right."""
        return self.strokes(
            branch
            for hilum, directions in hila
            for degrees in directions
            for branch in self._branches(hilum, math.radians(degrees), 0.011)
        )

    def _branches(self, start: Point, angle: float, width: float) -> Iterator[Stroke]:
        angle += self.rng.normal(0, 0.14)
        length = self.rng.uniform(0.05, 0.085) * (1.25 if math.sin(angle) > 0.5 else 1)
        end = (start[0] + length * math.cos(angle), start[1] + length * math.sin(angle))
        yield (start, end), width
        if width > 0.003:
            for turn in (-0.25, 0.25):
                yield from self._branches(end, angle + turn, width * 0.48)
