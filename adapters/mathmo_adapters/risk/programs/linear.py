"""Logistic or Cox regression, on each column as a straight line or as a penalised spline."""

import numpy as np

from .calibration import combined
from .model import Plain, predict  # noqa: F401
from .splines import additive


def fit(
    features: np.ndarray,
    outcome: np.ndarray,
    weights: np.ndarray,
    about: Plain,
    *,
    pieces: int = 1,
    shrink: float = 1.0,
    relevance: bool = False,
    hazard: bool = False,
    calibrate: bool = False,
) -> Plain:
    learnt = additive(features, outcome, weights, about, pieces, shrink, relevance, hazard)
    return combined([learnt], outcome, weights, calibrate)
