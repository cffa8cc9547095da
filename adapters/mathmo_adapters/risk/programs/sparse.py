"""Logistic or Cox regression on a few chosen terms: lines, lines that level off, categories and their products."""

import itertools

import numpy as np

from .basis import flags, ramps
from .calibration import combined
from .losses import Binomial, Cox
from .model import Plain, Term, predict  # noqa: F401
from .newton import terms_part
from .selection import refit, select

MOST_BENT_COLUMNS = 30


def promising(features: np.ndarray, outcome: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The columns whose quartiles differ most in risk. Offering bends in every column of a wide table would overfit."""
    residuals, strengths = weights * (outcome - np.average(outcome, weights=weights)), []
    for values in features.T:
        known = values[~np.isnan(values)]
        quarter = np.searchsorted(np.quantile(known, [0.25, 0.5, 0.75]) if len(known) else [], values)
        strengths.append(np.sum(np.bincount(quarter, residuals) ** 2 / np.maximum(np.bincount(quarter), 1)))
    return np.argsort(strengths)[-MOST_BENT_COLUMNS:]


def bends(values: np.ndarray, column: int) -> list[Term]:
    """Lines that are level above a knot, below one, or both."""
    knots = sorted({knot for ((_, _, low, high, _),) in ramps(values, column, 6) for knot in (low, high)})
    median = float(np.nanmedian(values)) if knots else 0.0
    spans = [(low, high) for low, high in itertools.combinations(knots, 2) if (low, high) != (knots[0], knots[-1])]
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
    bendable = promising(features, outcome, weights) if curved else ()
    for column, (values, levels) in enumerate(zip(features.T, about["levels"], strict=True)):
        plain += flags(values, column, levels) + ([] if levels else ramps(values, column, 1))
        bent += bends(values, column) if column in bendable and not levels else []
    # Akaike's price for a coefficient, which rises with what the best of many candidates would gain by luck.
    price = max(2, 2 * np.log(len(plain) / terms + 1e-9))
    costs = np.repeat([price, max(price, 2 * np.log(len(bent) + 1))], [len(plain), len(bent)])
    chosen = select(plain + bent, costs, features, outcome, weights, terms, products=curved)
    loss = Cox(about) if hazard else Binomial(outcome, weights)
    found = refit(chosen, features, loss, about["folds"])
    part = terms_part(chosen, found.coefficients, found.intercept, loss.link)
    return combined([(part, found.held_out)], outcome, weights, calibrate)
