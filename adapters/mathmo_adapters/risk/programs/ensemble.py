"""A blend of additive and tree models. Calibrating it weighs them by their held-out predictions, which is stacking."""

from collections.abc import Sequence

import numpy as np

from .calibration import combined
from .model import Plain, predict  # noqa: F401
from .splines import additive
from .woods import woods


def fit(
    features: np.ndarray,
    outcome: np.ndarray,
    weights: np.ndarray,
    about: Plain,
    *,
    members: Sequence[Plain] = ({"pieces": 8}, {"depth": 3}),
    size: int = 5,
    calibrate: bool = True,
) -> Plain:
    learnt = [
        (woods if "depth" in settings else additive)(features, outcome, weights, about, **settings)
        for settings in members[:size]
    ]
    return combined(learnt, outcome, weights, calibrate)
