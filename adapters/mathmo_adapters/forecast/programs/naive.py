"""The three usual baselines: repeat the last row, go on at the mean slope, or repeat the last season."""

import numpy as np

from .simulation import Model
from .simulation import predict as predict
from .trees import add, model_of, series_names, var


def fit(history: np.ndarray, seasons: list[float], horizon: int, step: float, *, method: str = "naive") -> Model:
    names = series_names(history.shape[1])
    lag = round(seasons[0]) if seasons and method == "seasonal" else 1
    slopes = (history[-1] - history[0]) / (len(history) - 1) * (method == "drift")
    equations = {name: add(var(name, lag), float(slope)) for name, slope in zip(names, slopes, strict=True)}
    past = dict(zip(names, history[-lag:].T.tolist(), strict=True))
    return model_of(history, np.count_nonzero(slopes), equations=equations, past=past)
