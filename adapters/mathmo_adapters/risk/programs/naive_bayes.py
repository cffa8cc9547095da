"""Naive Bayes on binned columns: each adds the log of its own likelihood ratio."""

import numpy as np

from .basis import flags, steps
from .calibration import combined
from .model import Plain, Term, predict, term_values, to_log_odds  # noqa: F401
from .newton import terms_part


def bands(values: np.ndarray, column: int, pieces: int) -> list[Term]:
    cuts = [-np.inf, *(low for ((_, _, low, _, _),) in steps(values, column, pieces)), np.inf]
    return [[("in", column, cuts[at], cuts[at + 1], 0.0)] for at in range(len(cuts) - 1)]


def fit(
    features: np.ndarray,
    outcome: np.ndarray,
    weights: np.ndarray,
    about: Plain,
    *,
    pieces: int = 5,
    prior_rows: float = 20.0,
    calibrate: bool = True,
) -> Plain:
    features, folds, usual = np.asfortranarray(features), about["folds"], np.average(outcome, weights=weights)
    terms, prior = [], float(to_log_odds(usual))
    for column, (values, levels) in enumerate(zip(features.T, about["levels"], strict=True)):
        terms += flags(values, column, levels) + ([] if levels else bands(values, column, pieces))
    ratios, held_out = [], np.full(len(outcome), prior)
    for term in terms:
        holds = term_values(term, features)
        by_fold = np.array([np.bincount(folds, holds * each) for each in (weights * outcome, weights)])
        events, rows = by_fold.sum(axis=1, keepdims=True) - np.pad(by_fold, ((0, 0), (0, 1)))  # the last omits none
        ratio = to_log_odds((events + prior_rows * usual) / (rows + prior_rows)) - prior
        ratios.append(ratio[-1])
        held_out += holds * ratio[folds]
    return combined([(terms_part(terms, np.array(ratios), prior, "log-odds"), held_out)], outcome, weights, calibrate)
