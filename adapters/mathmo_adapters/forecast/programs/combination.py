"""A weighted mean of several models' forecasts."""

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
    weights: Any = ((0.5,), (0.5,)),
    size: int = 2,
    choice: str = "best",
) -> Model:
    """`weights` has a row a member and a column a series. `size` and `choice` record how the search chose them."""
    fitted = [MEMBERS[name](history, seasons, horizon, step, **settings) for name, settings in members]
    return {"members": fitted, "weights": (np.ones(history.shape[1]) * weights).tolist()}
