"""Seasonal ARIMA by least squares with backcasting, which is close to the exact likelihood and far cheaper."""

import warnings

import numpy as np
from scipy.optimize import leastsq
from scipy.signal import lfilter
from statsmodels.tsa.stattools import kpss

from .simulation import Model
from .simulation import predict as predict
from .trees import add, var, weighted
from .working import Working

LARGEST_PARTIAL = 0.995
ORDERS = ((0, 0), (0, 1), (1, 0), (1, 1), (2, 0), (2, 1), (3, 1), (2, 2))


def stable_polynomial(free: np.ndarray, spacing: int = 1) -> np.ndarray:
    """A polynomial in the lag with no root inside the unit circle, by the Durbin-Levinson recursion."""
    weights: list[float] = []
    for partial in (LARGEST_PARTIAL * np.tanh(free)).tolist():
        weights = [*(a - partial * b for a, b in zip(weights, weights[::-1], strict=True)), partial]
    polynomial = np.zeros(len(weights) * spacing + 1)
    polynomial[::spacing] = [1.0, *(-weight for weight in weights)]
    return polynomial


def drifts(series: np.ndarray) -> bool:
    """By the KPSS test at 5%."""
    if series.std() <= 1e-9 * np.abs(series).max():
        return False
    with warnings.catch_warnings(action="ignore"):
        return bool(kpss(series, nlags=int(len(series) ** 0.5 / 3))[0] > 0.463)


def arma(series: np.ndarray, p: int, q: int, season: int) -> tuple[float, np.ndarray, np.ndarray, np.ndarray, int]:
    """The corrected Akaike criterion, both polynomials, the errors and the number of parameters."""
    count, rows = p + q + bool(season), len(series)

    def polynomials(free: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        seasonal = stable_polynomial(free[p + q :], season or 1)
        return stable_polynomial(free[:p]), np.convolve(stable_polynomial(free[p : p + q]), seasonal)

    def errors(free: np.ndarray) -> np.ndarray:
        """From before the first row on: the process reads the same backwards, so it can forecast its own past."""
        autoregressive, moving = polynomials(free)
        backwards = np.append(lfilter(autoregressive, moving, series[::-1]), np.zeros(len(moving) + 10 * p))
        return lfilter(autoregressive, moving, lfilter(moving, autoregressive, backwards)[::-1])

    def misfit(free: np.ndarray) -> np.ndarray:
        """Scaled by the leading terms of the likelihood's determinant, which keep roots off the unit circle."""
        orders = [*range(1, p + 1), *range(1, q + 1), *[season] * bool(season)]
        return errors(free) * np.exp(-np.log1p(-((LARGEST_PARTIAL * np.tanh(free)) ** 2)) @ orders / (2 * rows))

    free = np.where(np.arange(count) < p, 0.3, 0.15)
    if count:
        free = leastsq(misfit, free, ftol=1e-4, maxfev=25 * count, full_output=True)[0]
    found, penalty = errors(free), 2 * (count + 1) * rows / max(rows - count - 2, 1)
    criterion = rows * np.log((misfit(free) ** 2).sum() + 1e-300) + penalty
    return criterion, *polynomials(free), found, count


def fit(
    history: np.ndarray,
    seasons: list[float],
    horizon: int,
    step: float,
    *,
    order: str = "auto",
    differences: int = -1,
    drift: bool = True,
    transform: str = "none",
    totals: bool = True,
    seasonality: str = "lags",
    window: int = 500,
) -> Model:
    """`order` is "p,q" or "auto", and negative `differences` leaves them to a test."""
    working = Working(history, seasons, transform, totals, seasonality, window)
    season, equations, past, parameters, memory = working.season, {}, {}, 0, 1
    orders = ORDERS if order == "auto" else (tuple(map(int, order.split(","))),)
    for name, series in zip(working.names, working.values.T, strict=True):
        difference, taken = np.array([1.0, *[0.0] * (season - 1), -1.0] if season else [1.0]), 0
        while taken < differences or (
            differences < 0 and not taken and drifts(np.convolve(series, difference, "valid"))
        ):
            difference, taken = np.convolve(difference, [1.0, -1.0]), taken + 1
        steady = np.convolve(series, difference, "valid")
        mean = float(steady.mean()) if taken + bool(season) <= drift else 0.0
        fits = [arma(steady - mean, p, q, season) for p, q in orders if p + q <= len(steady) // 4 or len(orders) == 1]
        _, autoregressive, moving, errors, count = min(fits, key=lambda each: each[0])
        lags = np.convolve(autoregressive, difference)
        equations[name] = add(
            mean * float(autoregressive.sum()),
            weighted(-lags[1:], [var(name, lag) for lag in range(1, len(lags))]),
            weighted(moving[1:], [var(f"error_{name}", lag) for lag in range(1, len(moving))]),
        )
        past[f"error_{name}"] = errors[-len(moving) :].tolist()
        parameters, memory = parameters + count + bool(mean), max(memory, len(lags))
    return working.model(equations, parameters, memory, past=past)
