"""The scale that a model works on: increments of running totals, roots or logarithms, and seasons taken out."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.signal import convolve, detrend

from .simulation import Model
from .trees import Tree, add, model_of, series_names, var, waves, weighted

LONGEST_LAG, MOST_HARMONICS = 200, 12
FEWEST_CYCLES, FEW_CYCLES = 1.75, 4


def is_running_total(series: np.ndarray) -> bool:
    """It never falls, but for a few corrections."""
    changes = np.diff(series)
    return bool(series.min() >= 0 and (changes < 0).sum() <= 0.02 * len(changes) and (changes > 0).mean() > 0.25)


def detrended(series: np.ndarray, period: float) -> tuple[np.ndarray, np.ndarray]:
    """What is left without the trend over one period, and its times, which are 0 at the series' last row."""
    if len(series) < FEW_CYCLES * period:  # the average would cost a whole cycle
        return detrend(series), np.arange(1 - len(series), 1)
    reach = int(np.ceil((period - 1) / 2))
    weights = np.clip((period + 1) / 2 - np.abs(np.arange(-reach, reach + 1)), 0, 1) / period
    inner = slice(reach, len(series) - reach)
    return series[inner] - convolve(series, weights, "valid"), np.arange(1 - len(series), 1)[inner]


def wave_values(terms: list[Tree], times: np.ndarray) -> np.ndarray:
    return np.column_stack([getattr(np, function)(angle[1] * times) for function, angle in terms])


def seasonal_waves(series: np.ndarray, period: float) -> tuple[list[Tree], np.ndarray]:
    """As many harmonics of the period as the recent cycles support, and their weights."""
    rest, times = detrended(series[-max(round(10 * period), 70) :], period)
    terms = waves(period, min(int(period // 2), MOST_HARMONICS))[: len(rest) // 2]
    design = wave_values(terms, times)
    weights = np.linalg.lstsq(design, rest - rest.mean())[0]
    left = rest[:, None] - rest.mean() - np.cumsum(np.column_stack([0 * rest, design * weights]), axis=1)
    # Neighbouring errors are alike, so they count as fewer.
    likeness = np.clip(left[1:, -1] @ left[:-1, -1] / (left[:, -1] @ left[:, -1] + 1e-300), 0, 0.8)
    criterion = len(rest) * (1 - likeness) * np.log((left**2).mean(axis=0) + 1e-300) + 2 * np.arange(len(terms) + 1)
    count = int(criterion.argmin())
    return terms[:count], weights[:count]


class Working:
    """`values` holds a column for each of `names`, and `season` is the lag that is left for the model, or 0."""

    def __init__(
        self,
        history: np.ndarray,
        seasons: Sequence[float],
        transform: str,
        totals: bool,
        seasonality: str,
        window: int,
    ) -> None:
        periods = [period for period in seasons if len(history) >= FEWEST_CYCLES * period and seasonality != "none"]
        lags = [period for period in periods if period <= min(LONGEST_LAG, len(history) / 3) and seasonality == "lags"]
        self.history, self.season, self.parameters = history, round(max(lags, default=0)), 0
        self.outputs: dict[str, Tree] = {}
        periods = [period for period in periods if not self.season or self.season % round(period)]
        columns = [
            self._derive(name, series, transform, totals, periods)
            for name, series in zip(series_names(history.shape[1]), history.T, strict=True)
        ]
        self.names = [name for name, _ in columns]
        first = any("new_" in name for name in self.names)  # the first row has no increment
        self.values = np.column_stack([series for _, series in columns])[int(first) :][-max(window, 5 * self.season) :]

    def _derive(
        self, original: str, series: np.ndarray, transform: str, totals: bool, periods: list[float]
    ) -> tuple[str, np.ndarray]:
        name, before, offset = original, 0.0, 0.0
        if totals and is_running_total(series):
            name, before = f"new_{name}", var(name, 1)
            series = np.maximum(np.diff(series, prepend=2 * series[0] - series[1]), 0)
        if series.min() < 0 or not series.any():
            transform = "none"
        if transform == "log":
            small = float(f"{0.05 * np.median(series[series > 0]):.0e}")
            offset = small if series.min() < small / 5 else 0.0
        if transform != "none":
            name, series = f"{transform}_{name}", np.log(series + offset) if transform == "log" else np.sqrt(series)
        pattern: Tree = 0.0
        for period in periods:
            terms, weights = seasonal_waves(series, period)
            if terms:
                series = series - wave_values(terms, np.arange(1 - len(series), 1)) @ weights
                pattern, self.parameters = add(pattern, weighted(weights, terms)), self.parameters + len(terms)
        name = f"adjusted_{name}" if pattern else name
        if name != original:
            value = add(var(name), pattern)
            undone = {"none": value, "log": ["exp", value], "sqrt": ["pow", ["max", value, 0.0], 2.0]}[transform]
            self.outputs[original] = add(before, undone, -offset)
        return name, series

    def model(self, equations: dict[str, Tree], parameters: int, memory: int = 1, **parts: Any) -> Model:
        """With the equations that lead back to the series' own units. `memory` is the longest lag."""
        past = dict(zip(self.names, self.values[-memory:].T.tolist(), strict=True)) | parts.pop("past", {})
        count = parameters + self.parameters
        return model_of(self.history, count, equations=equations | self.outputs, past=past, **parts)
