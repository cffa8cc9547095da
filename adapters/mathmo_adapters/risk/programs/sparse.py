"""Logistic or Cox regression on a few chosen terms: lines, lines that level off, categories and their products."""

import numpy as np

from .basis import flags, ramps
from .calibration import combined
from .losses import Binomial, Cox
from .model import Plain, Term, predict  # noqa: F401
from .newton import terms_part
from .selection import refit, select

PLAIN_COST, BEND_COST = 2.0, 5.0
"""Akaike's price for a coefficient, and a higher one for a term that also chooses where to bend."""


def bends(values: np.ndarray, column: int) -> list[Term]:
    """Lines that are level above a knot, or below it."""
    pieces = [factor for (factor,) in ramps(values, column, 5)]
    median = float(np.nanmedian(values)) if pieces else 0.0
    spans = [span for _, _, knot, _, _ in pieces[1:] for span in ((pieces[0][2], knot), (knot, pieces[-1][3]))]
    return [[("ramp", column, low, high, min((low, high), key=lambda end: abs(end - median)))] for low, high in spans]


def fit(
    features: np.ndarray,
    outcome: np.ndarray,
    weights: np.ndarray,
    about: Plain,
    *,
    terms: int = 10,
    curved: bool = True,
    hazard: bool = False,
    calibrate: bool = False,
) -> Plain:
    plain, bent = [], []
    for column, (values, levels) in enumerate(zip(features.T, about["levels"], strict=True)):
        plain += flags(values, column, levels) + ([] if levels else ramps(values, column, 1))
        bent += bends(values, column) if curved and not levels else []
    costs = np.repeat([PLAIN_COST, BEND_COST], [len(plain), len(bent)])
    chosen = select(plain + bent, costs, features, outcome, weights, terms, products=curved)
    loss = Cox(about) if hazard else Binomial(outcome, weights)
    found = refit(chosen, features, loss, about["folds"])
    part = terms_part(chosen, found.coefficients, found.intercept, loss.link)
    return combined([(part, found.held_out)], outcome, weights, calibrate)
