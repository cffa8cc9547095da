"""A score to add up by hand: a few conditions, each worth a small whole number of points."""

import numpy as np

from .basis import conditions, design_of
from .calibration import combined
from .losses import Binomial
from .model import Plain, predict  # noqa: F401
from .newton import regress, terms_part
from .selection import refit, select


def fit(
    features: np.ndarray,
    outcome: np.ndarray,
    weights: np.ndarray,
    about: Plain,
    *,
    terms: int = 8,
    most_points: int = 5,
    pieces: int = 8,
    calibrate: bool = False,
) -> Plain:
    candidates, loss = conditions(features, about["levels"], pieces), Binomial(outcome, weights)
    chosen = select(candidates, np.full(len(candidates), 4.0), features, outcome, weights, terms)
    exact, design = refit(chosen, features, loss, about["folds"]).coefficients, design_of(chosen, features)
    tops = np.linspace(most_points / 2 + 0.3, most_points + 0.45, 12)
    roundings = np.unique(np.round(np.outer(tops, exact / np.abs(exact).max())), axis=0)
    # To second order, the best rounding is the one whose total follows the exact score most closely.
    spread = np.atleast_2d(np.cov(design.T, aweights=loss.slopes(loss.start + (design - design.mean(0)) @ exact)[1]))
    points = max(roundings, key=lambda each: each @ spread @ exact / np.sqrt(each @ spread @ each))
    found = regress(np.column_stack([np.ones(len(design)), design @ points]), loss, about["folds"])
    kept, unit = [term for term, worth in zip(chosen, points, strict=True) if worth], found.coefficients[0]
    part = terms_part(kept, unit * points[points != 0], found.intercept, loss.link, "points") | {"unit": unit}
    return combined([(part, found.held_out)], outcome, weights, calibrate)
