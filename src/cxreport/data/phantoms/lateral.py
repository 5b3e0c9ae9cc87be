"""The lateral view, as how much each ray is absorbed. The patient faces the picture's left."""

import numpy as np
from numpy.random import Generator

from cxreport.data.phantoms.canvas import Canvas, Layer, bands, curve, step
from cxreport.data.phantoms.subject import Drawn, Patient


def draw(patient: Patient, drawn: Drawn, rng: Generator) -> Layer:
    canvas = Canvas(patient, rng)
    x, y = canvas.x, canvas.y
    front = -0.31 + 0.42 * np.maximum(0.66 - y, 0) ** 2
    back = 0.31 - rng.uniform(0.3, 0.48) * np.maximum(0.6 - y, 0) ** 2 - 0.15 * np.maximum(y - 0.6, 0) ** 2
    across = (2 * x - front - back) / (back - front)  # -1 at the sternum, 1 at the ribs behind

    trunk = np.sqrt(np.maximum(1 - (across / 1.3) ** 4, 0))
    arms = canvas.oval((-0.2, 0.07), (0.3, 0.13), 0.06, lean=0.9)
    tissue = patient.bulk * np.maximum(trunk * (0.62 + 0.16 * y), 0.4 * arms)
    lungs = step(1 - np.abs(across), 0.08) * step(y - 0.17, 0.2) * _above_diaphragm(canvas, drawn)
    air = lungs * (1 - 0.45 * _heart_and_aorta(canvas, drawn)) * (1 - _lung_findings(canvas, drawn))
    vessels = canvas.vessels([((0.0, 0.45), (-120, -60, 10, 45, 70, 130, 190))])
    markings = 0.1 * vessels + 0.14 * canvas.oval((0, 0.45), (0.06, 0.08), 0.07) + 0.018 * canvas.mottle(70)
    trachea = canvas.strokes([([(-0.04, 0), (0.005, 0.38)], 0.03)], blur=1.5)
    bones = _bones(canvas, across) * (0.5 + 0.5 * air)
    picture = tissue * (1 - air * (0.68 - markings)) + bones - 0.07 * trachea
    return picture + _pacemaker(canvas) if drawn.pacemaker else picture


def _above_diaphragm(canvas: Canvas, drawn: Drawn) -> Layer:
    """The two sides overlap, so each takes away half of the air."""
    x, y, rng = canvas.x, canvas.y, canvas.rng
    dome = rng.uniform(0.71, 0.75) + rng.uniform(0.9, 1.2) * (x + 0.1) ** 2
    meniscus = 0.66 - 1.1 * x**2
    return 0.4 * step(dome + 0.03 - y, 0.015) + 0.6 * step((meniscus if drawn.effusion else dome) - y, 0.02)


def _heart_and_aorta(canvas: Canvas, drawn: Drawn) -> Layer:
    half = canvas.rng.uniform(0.2, 0.22) if drawn.cardiomegaly else canvas.rng.uniform(0.13, 0.15)
    heart = canvas.oval((half - 0.28, 0.64), (half, 0.08 + 0.6 * half), 0.025, lean=-0.2)
    arch = [(-0.11, 0.52), (-0.1, 0.38), (-0.05, 0.31), (0.03, 0.3), (0.09, 0.36), (0.12, 0.5)]
    return np.maximum(heart, 0.4 * canvas.strokes([(arch, 0.07)], blur=3))


def _lung_findings(canvas: Canvas, drawn: Drawn) -> Layer:
    rng = canvas.rng
    filled = np.zeros_like(canvas.x)
    if drawn.consolidation:
        centre = (rng.uniform(-0.08, 0.04), 0.3)
        filled += canvas.oval(centre, (0.13, 0.1), 0.05) * (0.45 + 0.17 * canvas.mottle(44))
    if drawn.nodule:
        filled += 0.9 * canvas.oval((rng.uniform(0.03, 0.12), 0.47), (0.045, 0.045), 0.007)
    return filled


def _bones(canvas: Canvas, across: Layer) -> Layer:
    y, rng = canvas.y, canvas.rng
    level = y / rng.uniform(0.066, 0.074) + rng.random()
    slope = 1.7 * across + 0.5 * across**3
    ribs = (bands(level + slope, 0.3) + 0.6 * bands(level + 0.9 * slope + 0.3, 0.3)) * step(across + 0.4, 0.8)
    ribs = 0.045 * ribs * step(1.05 - across, 0.05) * step(0.9 - y, 0.2)
    vertebrae = bands(1.3 * level + 0.4 * across, 0.78)
    spine = step(0.14 - np.abs(across - 0.68), 0.03) * (0.01 + 0.085 * vertebrae)
    sternum = step(0.045 - np.abs(across + 1.03), 0.03) * step(0.22 - np.abs(y - 0.44), 0.04)
    behind = step(0.06 - np.abs(across - 1), 0.06)
    return ribs + spine + 0.14 * sternum + 0.1 * behind


def _pacemaker(canvas: Canvas) -> Layer:
    lead = [(-0.24, 0.28), (-0.17, 0.22), (-0.08, 0.24), (-0.05, 0.35)]
    lead += [(-0.06, 0.55), (-0.12, 0.68), (-0.22, 0.71)]
    case = canvas.oval((-0.255, 0.31), (0.028, 0.065), 0.004, lean=-0.3)
    return 0.55 * case + 0.35 * canvas.strokes([(curve(lead), 0.008)], blur=0.4)
