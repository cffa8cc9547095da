"""Regression on earlier rows."""

import numpy as np

from .trees import Tree, var

Lag = tuple[int, int]
"""A column, and how many rows back."""


def lagged(values: np.ndarray, lags: list[Lag], first: int) -> np.ndarray:
    """A column of ones and one for each lag, for the rows from `first` on."""
    columns = [values[first - lag : len(values) - lag, column] for column, lag in lags]
    return np.column_stack([np.ones(len(values) - first), *columns])


def lag_terms(names: list[str], lags: list[Lag]) -> list[Tree]:
    return [1.0, *(var(names[column], lag) for column, lag in lags)]


def ridge(design: np.ndarray, target: np.ndarray, penalties: np.ndarray | float = 0.0) -> np.ndarray:
    """Least squares whose first column is the constant. A penalty counts as that many rows in which a term is idle."""
    centre, spread = design[:, 1:].mean(axis=0), design[:, 1:].std(axis=0)
    spread[spread <= 1e-12 * np.abs(centre)] = np.inf
    scaled = (design[:, 1:] - centre) / spread
    gram = scaled.T @ scaled + np.eye(len(centre)) * (penalties + 1e-8)
    slopes = np.linalg.solve(gram, scaled.T @ (target - target.mean())) / spread
    return np.append(target.mean() - centre @ slopes, slopes)


def forward_selection(design: np.ndarray, target: np.ndarray, most: int) -> list[int]:
    """The constant, and the columns that lower the Bayesian information criterion, one at a time."""
    chosen, rows = [0], len(target)
    rest, columns = target - target.mean(), design - design.mean(axis=0)
    negligible = 1e-10 * (columns**2).sum(axis=0) + 1e-300
    while len(chosen) <= most:
        sizes = (columns**2).sum(axis=0)
        gains = np.where(sizes > negligible, (rest @ columns) ** 2 / np.maximum(sizes, negligible), 0)
        best = int(gains.argmax())
        if gains[best] <= max(rest @ rest * (1 - rows ** (-1 / rows)), 1e-20 * target @ target):
            break
        chosen.append(best)
        direction = columns[:, best] / np.sqrt(sizes[best])
        rest, columns = rest - direction * (direction @ rest), columns - np.outer(direction, direction @ columns)
    return sorted(chosen)
