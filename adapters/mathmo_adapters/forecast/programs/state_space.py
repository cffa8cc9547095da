"""A series as the sum of hidden parts, a trend and a damped cycle, which a Kalman filter tracks."""

import warnings

import numpy as np
from statsmodels.tsa.statespace.structural import UnobservedComponents

from .simulation import Model
from .simulation import predict as predict
from .trees import var, weighted
from .working import Working


def fit(
    history: np.ndarray,
    seasons: list[float],
    horizon: int,
    step: float,
    *,
    trend: str = "local level",
    transform: str = "none",
    totals: bool = True,
    seasonality: str = "none",
    window: int = 120,
) -> Model:
    working = Working(history, seasons, transform, totals, seasonality, window)
    equations, past, parameters = {}, {}, 0
    for name, series in zip(working.names, working.values.T, strict=True):
        unit, period = float(series.std()) or 1.0, seasons[0] if seasons else len(series) / 4
        bounds = (max(period / 2, 2), max(2 * period, 4))
        parts = UnobservedComponents(
            series / unit, trend, cycle=True, stochastic_cycle=True, damped_cycle=True, cycle_period_bounds=bounds
        )
        start = [*[0.05] * (parts.k_params - 2), 2 * np.pi / max(period, 2.5), 0.85]
        with warnings.catch_warnings(action="ignore"):
            found = parts.fit(start, maxiter=10, disp=False, cov_type="none", return_params=True)
            filtered = parts.filter(found, return_ssm=True)
        states = [f"{state.replace('.', '_')}_{name}" for state in parts.state_names]
        for state, row, value in zip(states, parts["transition"], filtered.filtered_state[:, -1], strict=True):
            equations[state], past[state] = weighted(row, [var(each, 1) for each in states]), [unit * float(value)]
        equations[name] = weighted(parts["design"][0], map(var, states))
        parameters += len(found) + len(states)
    return working.model(equations, parameters, past=past, lines=["A Kalman filter estimates the hidden parts."])
