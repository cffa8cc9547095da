"""The simplest laws of change, fitted to the latest rows."""

import numpy as np

from .simulation import Model
from .simulation import predict as predict
from .trees import Tree, add, model_of, mul, series_names, var


def fit(
    history: np.ndarray, seasons: list[float], horizon: int, step: float, *, law: str = "steady", span: int = 7
) -> Model:
    """`law` is "steady", "proportional", "relaxing" towards the mean, or "level", which is the mean itself."""
    rates: dict[str, Tree] = {}
    levels: dict[str, Tree] = {}
    for name, series in zip(series_names(history.shape[1]), history[-span - 1 :].T, strict=True):
        duration, mean = (len(series) - 1) * step, float(series.mean())
        if law == "level":
            levels[name] = mean
        elif law == "relaxing":
            ahead, offsets = min(max(horizon // 2, 1), len(series) - 1), series - mean
            memory = np.clip(offsets[ahead:] @ offsets[:-ahead] / (offsets @ offsets + 1e-300), 0.2**ahead, 1)
            rates[name] = mul(float(np.log(memory)) / ahead / step, add(var(name), -mean))
        elif law == "proportional" and series.min() > 0:
            rates[name] = mul(float(np.log(series[-1] / series[0])) / duration, var(name))
        else:
            rates[name] = float(series[-1] - series[0]) / duration
    return model_of(history, history.shape[1] * (1 + (law == "relaxing")), rates=rates, equations=levels, step=step)
