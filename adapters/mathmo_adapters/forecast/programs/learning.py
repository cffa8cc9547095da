"""A regressor that maps the latest rows straight to the whole forecast. With neighbours it forecasts by analogy."""

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor

from .simulation import Model
from .simulation import predict as predict
from .working import Working

MOST_EXAMPLES, TREES = 500, 25


def fit(
    history: np.ndarray,
    seasons: list[float],
    horizon: int,
    step: float,
    *,
    learner: str = "kernel",
    lags: int = 8,
    caution: float = 1.0,
    relative: bool = False,
    crossed: bool = False,
    transform: str = "none",
    totals: bool = True,
    seasonality: str = "none",
    window: int = 3000,
) -> Model:
    """`relative` measures everything from the latest value, which suits a series with a trend."""
    working = Working(history, seasons, transform, totals, seasonality, max(window, 3 * horizon))
    centre, spread = working.values.mean(axis=0), working.values.std(axis=0) + 1e-300
    values, season = (working.values - centre) / spread, working.season
    if (room := len(values) - horizon) < 4:
        raise ValueError("the history is too short to learn this horizon from")
    back = np.unique([*range(lags), *np.linspace(0, season, min(season, 30) + 1).round().astype(int)])
    back = back[back <= room // 2]
    # Of many rows, those at the origin's own point in the season are the most telling.
    rows = np.arange(back[-1], room)
    rows = rows[np.lexsort((rows, (len(values) - 1 - rows) % (season or 1) == 0))][-MOST_EXAMPLES:]
    rows, given, parameters = np.append(rows, len(values) - 1), {}, 0
    for index, name in enumerate(working.names):
        anchors = values[rows, index, None] * relative
        inputs = values[rows[:, None] - back, index] - anchors
        if crossed:
            others = np.delete(values, index, axis=1)
            inputs = np.hstack([inputs, *(others[rows - lag] - relative * others[rows] for lag in back[:3])])
        inputs /= inputs.std() or 1.0
        targets = values[rows[:-1, None] + np.arange(1, horizon + 1), index] - anchors[:-1]
        regressor = {
            "kernel": KernelRidge(0.3 * caution, kernel="rbf", gamma=0.25 / inputs.shape[1]),
            "ridge": Ridge(2 * caution),
            "forest": ExtraTreesRegressor(TREES, min_samples_leaf=1 + round(caution), max_features=0.5, random_state=0),
            "neighbours": KNeighborsRegressor(min(2 + round(3 * caution), len(targets)), algorithm="brute"),
        }[learner]
        usual = targets.mean(axis=0)
        regressor.fit(inputs[:-1], (targets - usual)[:, 0] if horizon == 1 else targets - usual)
        path = regressor.predict(inputs[-1:]).ravel() + usual + anchors[-1]
        given[name] = (centre[index] + spread[index] * path).tolist()
        parameters += horizon * (inputs.shape[1] + 1 if learner == "ridge" else len(targets))
    how = "the mean of what followed the likest stretches" if learner == "neighbours" else f"a {learner} regression"
    line = f"The next {horizon} steps of {', '.join(given)} come from {len(back)} earlier rows, by {how}."
    return working.model({}, parameters, given=given, lines=[line])
