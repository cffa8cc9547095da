"""Gradient-boosted trees, or with a learning rate of 0, a random forest."""

import numpy as np

from .calibration import combined
from .model import Plain, predict  # noqa: F401
from .woods import woods


def fit(
    features: np.ndarray,
    outcome: np.ndarray,
    weights: np.ndarray,
    about: Plain,
    *,
    rate: float = 0.1,
    depth: int = 3,
    leaf: int = 10,
    share: float = 0.4,
    random_cuts: bool = False,
    ridge: float = 3.0,
    calibrate: bool = True,
) -> Plain:
    learnt = woods(features, outcome, weights, about, rate, depth, leaf, share, random_cuts, ridge)
    return combined([learnt], outcome, weights, calibrate)
