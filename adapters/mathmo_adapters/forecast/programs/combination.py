"""The mean of several models' forecasts."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .arima import fit as fit_arima
from .autoregression import fit as fit_autoregression
from .compartments import fit as fit_compartments
from .learning import fit as fit_learning
from .populations import fit as fit_populations
from .simulation import Model
from .simulation import predict as predict
from .smoothing import fit as fit_smoothing
from .state_space import fit as fit_state_space
from .threshold import fit as fit_threshold
from .trend import fit as fit_trend

MEMBERS: dict[str, Callable[..., Model]] = {
    "arima": fit_arima,
    "autoregression": fit_autoregression,
    "compartments": fit_compartments,
    "learning": fit_learning,
    "populations": fit_populations,
    "smoothing": fit_smoothing,
    "state_space": fit_state_space,
    "threshold": fit_threshold,
    "trend": fit_trend,
}


def fit(
    history: np.ndarray,
    seasons: list[float],
    horizon: int,
    step: float,
    *,
    members: Any = (("smoothing", {}), ("arima", {})),
    size: int = 2,
    per_family: int = 1,
) -> Model:
    """`size` and `per_family` record how the search chose the members."""
    return {"members": [MEMBERS[name](history, seasons, horizon, step, **settings) for name, settings in members]}
