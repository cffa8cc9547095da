"""Sparse identification of nonlinear dynamics: a few terms of a library explain each series' rate of change."""

import math
import warnings

import numpy as np
import pysindy

from .simulation import Model
from .simulation import predict as predict
from .trees import mul, var, weighted
from .working import Working

DEGREES = {"linear": 1, "quadratic": 2, "cubic": 3, "fourier": 1}
MOST_TERMS = 300


def fit(
    history: np.ndarray,
    seasons: list[float],
    horizon: int,
    step: float,
    *,
    library: str = "quadratic",
    threshold: float = 0.1,
    smoothed: bool = False,
    transform: str = "none",
    totals: bool = False,
    window: int = 1000,
) -> Model:
    """Series are scaled to unit spread, and time to rates near 1, so that one grid of thresholds suits any data."""
    working = Working(history, seasons, transform, totals, "none", window)
    spread = np.where(working.values.std(axis=0) > 0, working.values.std(axis=0), 1.0)
    if math.comb(len(spread) + DEGREES[library], DEGREES[library]) > MOST_TERMS:
        raise ValueError(f"this library has over {MOST_TERMS} terms for so many series")
    polynomials = pysindy.PolynomialLibrary(DEGREES[library])
    features = polynomials + pysindy.FourierLibrary() if library == "fourier" else polynomials
    derivative = pysindy.FiniteDifference()
    if smoothed and len(working.values) > 7:
        derivative = pysindy.SmoothedFiniteDifference(smoother_kws={"window_length": 7})
    pace = float(np.sqrt(np.mean(np.diff(working.values / spread, axis=0) ** 2))) or 1.0
    with warnings.catch_warnings(action="ignore"):
        found = pysindy.SINDy(pysindy.STLSQ(threshold), features, derivative).fit(working.values / spread, t=pace)
    scaled = [mul(1 / float(unit), var(name)) for name, unit in zip(working.names, spread, strict=True)]
    terms = [mul(*(scaled[index] for index in np.repeat(range(len(scaled)), row))) for row in polynomials.powers_]
    terms += [[function, each] for each in scaled for function in ("sin", "cos") if library == "fourier"]
    weights = np.asarray(found.coefficients()) * spread[:, None] * pace / step
    rates = {name: weighted(row, terms) for name, row in zip(working.names, weights, strict=True)}
    return working.model({}, np.count_nonzero(weights), rates=rates, step=step)
