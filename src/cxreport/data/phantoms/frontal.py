"""The frontal view, as how much each ray is absorbed. The patient's left is on the picture's right."""

import numpy as np
from numpy.random import Generator

from cxreport.data.phantoms.canvas import Canvas, Layer, bands, curve, step
from cxreport.data.phantoms.subject import Drawn, Patient

_TOWARDS = {"left": 1, "right": -1}


def draw(patient: Patient, drawn: Drawn, rng: Generator) -> Layer:
    canvas = Canvas(patient, rng)
    cage = _rib_cage(canvas)
    lungs = step(1 - cage, 0.09) * _above_diaphragm(canvas, drawn) * (1 - _mediastinum(canvas))
    heart = _heart(canvas, drawn)
    air = lungs * (1 - 0.8 * heart) * (1 - _lung_findings(canvas, drawn))
    tissue = patient.bulk * _soft_tissue(canvas, patient)
    picture = tissue * (1 - air * (0.78 - 0.3 * cage**2 - _markings(canvas))) + 0.05 * heart
    picture += _bones(canvas, cage) * (0.5 + 0.5 * air) - _airway_and_stomach(canvas)
    return picture + _pacemaker(canvas) if drawn.pacemaker else picture


def _rib_cage(canvas: Canvas) -> Layer:
    """0 deep in the chest, and 1 at its wall."""
    out = np.abs(canvas.x) - 0.11
    up = np.maximum(0.76 - canvas.y, 0) / 0.65
    return np.maximum(out / 0.265, -out / 0.19) ** 2 + up * up * up


def _above_diaphragm(canvas: Canvas, drawn: Drawn) -> Layer:
    x, y, rng = canvas.x, canvas.y, canvas.rng
    dome = rng.uniform(0.72, 0.76) + 0.03 * (x > 0) + rng.uniform(2.0, 2.8) * (np.abs(x) - 0.16) ** 2
    above = step(dome.astype(np.float32) - y, 0.014)
    if drawn.effusion:
        meniscus = rng.uniform(0.61, 0.65) - 1.5 * (np.abs(x) - 0.12) ** 2
        above *= 1 - step(y - meniscus, 0.03) * (x * _TOWARDS[drawn.effusion] > 0)
    return above


def _mediastinum(canvas: Canvas) -> Layer:
    column = step(0.042 + 0.04 * canvas.y - np.abs(canvas.x), 0.018)
    aortic_knob = canvas.oval((0.045, 0.32), (0.042, 0.045))
    return np.maximum(column, 0.9 * aortic_knob)


def _heart(canvas: Canvas, drawn: Drawn) -> Layer:
    half = canvas.rng.uniform(0.225, 0.255) if drawn.cardiomegaly else canvas.rng.uniform(0.125, 0.15)
    base = canvas.oval((0.015, 0.55), (0.3 * half + 0.045, 0.18), 0.014)
    return np.maximum(base, canvas.oval((0.27 * half, 0.68), (half, 0.11 + 0.42 * half), 0.012, lean=0.2))


def _lung_findings(canvas: Canvas, drawn: Drawn) -> Layer:
    """The share of the lung's air that each replaces."""
    rng = canvas.rng
    filled = np.zeros_like(canvas.x)
    if drawn.consolidation:
        centre = (_TOWARDS[drawn.consolidation] * rng.uniform(0.15, 0.18), rng.uniform(0.26, 0.3))
        filled += canvas.oval(centre, (0.125, 0.11), 0.05) * (0.8 + 0.17 * canvas.mottle(44))
    if drawn.nodule:
        centre = (_TOWARDS[drawn.nodule] * rng.uniform(0.235, 0.275), rng.uniform(0.44, 0.49))
        radius = rng.uniform(0.04, 0.05)
        filled += 1.25 * canvas.oval(centre, (radius, radius), 0.007)
    return filled


def _soft_tissue(canvas: Canvas, patient: Patient) -> Layer:
    out, y = np.abs(canvas.x), canvas.y
    below_shoulders = step(y - 0.01 - 0.24 * out, 0.05)
    trunk = np.sqrt(np.maximum(1 - (out / (0.5 - 0.05 * y)) ** 4, 0)) * below_shoulders
    arms = step(out - 0.2 - 0.62 * y, 0.07) * below_shoulders
    neck = step(0.105 - out, 0.04)
    tissue = np.maximum(trunk * (0.42 + 0.34 * y), 0.36 * np.maximum(arms, neck))
    if patient.sex == "F":
        breasts = sum(canvas.oval((x, 0.6), (0.16, 0.15), 0.02) for x in (-0.25, 0.25))
        tissue += 0.09 * breasts * step(y - 0.6, 0.15)
    return tissue


def _markings(canvas: Canvas) -> Layer:
    fan = (-65, -30, 5, 40, 62, 78)
    vessels = canvas.vessels([((0.075, 0.44), fan), ((-0.07, 0.46), [180 - angle for angle in fan])])
    hila = sum(canvas.oval((x, 0.46), (0.05, 0.085), 0.06) for x in (-0.08, 0.085))
    return 0.13 * vessels + 0.17 * hila + 0.018 * canvas.mottle(70)


def _bones(canvas: Canvas, cage: Layer) -> Layer:
    out, y, rng = np.abs(canvas.x), canvas.y, canvas.rng
    level = np.sqrt(np.maximum(y, 0) + 0.3) / rng.uniform(0.04, 0.044) + rng.random()  # ribs crowd at the top
    behind = bands(level - 13 * (out - 0.11) ** 2 - 0.9 * cage**3, 0.36) * step(out - 0.035, 0.02)
    in_front = bands(level + 7 * out + 0.9 * cage**3, 0.36) * step(out - 0.17, 0.12)
    ribs = (0.095 * behind + 0.04 * in_front) * step(1.1 - cage, 0.08) * step(0.88 - y, 0.2)
    wall = 0.07 * step(0.07 - np.abs(cage - 1.04), 0.08) * step(out - 0.12, 0.1)
    spine = step(0.036 - out, 0.008) * (0.15 + 0.06 * bands(1.5 * level, 0.78))
    drop = rng.uniform(-0.015, 0.02)
    clavicle = [(0.045, 0.225), (0.11, 0.2), (0.19, 0.18 + drop), (0.27, 0.15 + drop), (0.39, 0.135 + drop)]
    scapula = [(0.42, 0.2), (0.405, 0.27), (0.385, 0.35), (0.36, 0.42)]
    humerus = [(0.475, 0.2), (0.58, 0.45)]
    left = [(clavicle, 0.026), (scapula, 0.018), (humerus, 0.055)]
    right = [([(-x, y) for x, y in bone], width) for bone, width in left]
    girdle = canvas.strokes(right + left, blur=0.9)
    heads = sum(canvas.oval((x, 0.2), (0.05, 0.052)) for x in (-0.465, 0.465))
    return ribs + wall + spine + 0.15 * np.maximum(girdle, heads)


def _airway_and_stomach(canvas: Canvas) -> Layer:
    carina = (-0.002, 0.35)
    bronchi = [(-0.05, 0.43), carina, (0.055, 0.42)]
    airway = canvas.strokes([([(0, -0.05), carina], 0.03), (bronchi, 0.016)], blur=1.5)
    stomach = canvas.oval((0.17, 0.86), (canvas.rng.uniform(0.04, 0.08), 0.035), 0.025)
    return 0.12 * airway + canvas.rng.uniform(0.05, 0.2) * stomach


def _pacemaker(canvas: Canvas) -> Layer:
    x, y = canvas.rng.uniform(0.27, 0.31), canvas.rng.uniform(0.27, 0.31)
    lead = [(x, y), (x - 0.04, 0.21), (0.17, 0.195), (0.07, 0.22), (0, 0.28), (-0.03, 0.38), (-0.04, 0.55)]
    lead += [(-0.02, 0.66), (0.04, 0.72), (0.12, 0.73)]
    case = canvas.oval((x, y), (0.07, 0.06), 0.004)
    battery = canvas.oval((x, y + 0.015), (0.05, 0.03), 0.004)
    return 0.45 * case + 0.3 * battery + 0.4 * canvas.strokes([(curve(lead), 0.008)], blur=0.4)
