"""Two regimes for each series, and a threshold on an earlier value or change that says which one holds."""

import numpy as np

from .lags import lag_terms, lagged, ridge
from .simulation import Model
from .simulation import predict as predict
from .trees import Tree, add, mul, var, weighted
from .working import Working

THRESHOLDS = np.linspace(0.2, 0.8, 7)


def fit(
    history: np.ndarray,
    seasons: list[float],
    horizon: int,
    step: float,
    *,
    lags: int = 2,
    transform: str = "none",
    totals: bool = True,
    seasonality: str = "none",
    window: int = 600,
) -> Model:
    """With no lags each regime is a plain rule: the series moves by a fixed amount."""
    working = Working(history, seasons, transform, totals, seasonality, window)
    names, values = working.names, working.values
    lags = min(lags, len(values) // 12)
    first, equations, parameters = max(lags, 2), {}, 0
    for index, name in enumerate(names):
        links = [(index, lag) for lag in range(1, lags + 1)]
        design, target = lagged(values, links, first), np.diff(values[first - 1 :, index])
        switches = [(other, lag) for other in range(len(names)) for lag in (1, 2) if len(names) < 5 or other == index]
        signals = list(zip(lag_terms(names, switches), lagged(values, switches, first).T, strict=True))[1:]
        signals.append((add(var(name, 1), mul(-1.0, var(name, 2))), np.diff(values[first - 2 : -1, index])))

        regimes = [ridge(design, target)]
        least, switch = np.inf, list[Tree]()
        for signal, series in signals:
            for threshold in np.unique(np.quantile(series, THRESHOLDS)):
                sides = [series <= threshold, series > threshold]
                if min(side.sum() for side in sides) > 2 * lags + 1:
                    weights = [ridge(design[side], target[side]) for side in sides]
                    error = ((np.where(sides[0], design @ weights[0], design @ weights[1]) - target) ** 2).sum()
                    if error < least:
                        least, switch, regimes = error, [signal, float(threshold)], weights
        if lags:
            rules = [weighted(each + np.eye(lags + 1)[1], lag_terms(names, links)) for each in regimes]
        else:
            rules = [add(var(name, 1), float(each[0])) for each in regimes]
        equations[name] = ["if", *switch, *rules] if switch else rules[0]
        parameters += len(regimes) * (lags + 1) + bool(switch)
    return working.model(equations, parameters, first)
