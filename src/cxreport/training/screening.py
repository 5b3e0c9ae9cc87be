"""Fits the input gate."""

import numpy as np

from cxreport.inference.screen import Screen
from cxreport.training.screening_settings import ScreenSettings

ENOUGH_CHILDREN = 100


def fit_screen(looks: np.ndarray, ages: np.ndarray, settings: ScreenSettings) -> Screen:
    fitted, held_out = np.array_split(looks, 2)
    centre = fitted.mean(axis=0)
    variances, axes = np.linalg.eigh((fitted - centre).T @ (fitted - centre) / len(fitted))
    whitener = axes / np.sqrt(variances + 0.1 * variances.mean() + 1e-6)
    distances = np.linalg.norm((held_out - centre) @ whitener, axis=1)
    farthest = np.quantile(distances, 1 - settings.unfamiliar_share, method="weibull")
    children = np.sort(ages[ages < settings.adult_age])
    youngest = children[ENOUGH_CHILDREN - 1] // 1 if len(children) >= ENOUGH_CHILDREN else settings.adult_age
    return Screen(centre, whitener, farthest, np.array(youngest))
