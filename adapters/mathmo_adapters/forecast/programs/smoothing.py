"""Exponential smoothing of a level, a trend and a season. With half the long-run slope it is the theta method."""

import warnings

import numpy as np
from statsmodels.tsa.holtwinters import ExponentialSmoothing

from .simulation import Model
from .simulation import predict as predict
from .trees import add, mul, var
from .working import Working


def fit(
    history: np.ndarray,
    seasons: list[float],
    horizon: int,
    step: float,
    *,
    trend: str = "damped",
    damping: float = 0.95,
    transform: str = "none",
    totals: bool = True,
    seasonality: str = "lags",
    window: int = 300,
) -> Model:
    """`trend` is "none", "damped", "theta" or "drift"."""
    working = Working(history, seasons, transform, totals, seasonality, window)
    season, damped, parameters = working.season, trend == "damped", 0
    equations, past = {}, dict[str, list[float]]()
    for name, series in zip(working.names, working.values.T, strict=True):
        rows, unit = np.arange(1 - len(series), 1), float(np.diff(series).std()) or 1.0
        drift = float(np.polyfit(rows, series, 1)[0]) * {"theta": 0.5, "drift": 1.0}.get(trend, 0.0)
        with warnings.catch_warnings(action="ignore"):
            found = ExponentialSmoothing(
                (series - drift * rows) / unit,
                trend="add" if damped else None,
                damped_trend=damped,
                seasonal="add" if season else None,
                seasonal_periods=season or None,
                initialization_method="heuristic" if len(series) >= 10 + 2 * season else "legacy-heuristic",
            ).fit(damping_trend=damping if damped else None, use_brute=False, minimize_kwargs={"tol": 1e-5})
        level, slope, pattern, error = (f"{part}_{name}" for part in ("level", "trend", "season", "error"))
        gain = float(found.params["smoothing_level"])
        expected = add(var(level, 1), mul(damping, var(slope, 1)) if damped else drift)
        equations[name] = add(expected, var(pattern, season) if season else 0.0)
        equations[level] = add(expected, mul(gain, var(error)))
        past |= {level: [unit * float(found.level[-1])], error: [0.0]}
        if damped:
            learning = gain * float(found.params["smoothing_trend"])
            equations[slope] = add(mul(damping, var(slope, 1)), mul(learning, var(error)))
            past[slope] = [unit * float(found.trend[-1])]
        if season:
            equations[pattern] = add(var(pattern, season), mul(float(found.params["smoothing_seasonal"]), var(error)))
            past[pattern] = (unit * found.season[-season:]).tolist()
        parameters += 2 + bool(drift) + 3 * damped + season
    return working.model(equations, parameters, past=past)
