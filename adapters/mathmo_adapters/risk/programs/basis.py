"""The terms that a column offers. Their numbers are rounded quantiles, so none gives a row away."""

import numpy as np

from .model import Term, term_values

FEWEST_ROWS = 5


def round_quantiles(values: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Of sorted values, at least a few rows in from either end."""
    ranks = np.clip((shares * len(values)).astype(int), FEWEST_ROWS - 1, len(values) - FEWEST_ROWS)
    spread = np.ptp(values[[len(values) // 4, 3 * len(values) // 4]]) or np.ptp(values[ranks]) or 1.0
    return values[ranks].round(1 - int(np.floor(np.log10(spread))))


def present(values: np.ndarray) -> np.ndarray:
    return np.sort(values[~np.isnan(values)])


def ramps(values: np.ndarray, column: int, pieces: int) -> list[Term]:
    """The column's range, less its far tails, as that many stretches with about equal numbers of rows."""
    if len(values := present(values)) < 2 * FEWEST_ROWS:
        return []
    shares = np.linspace(0, 1, pieces + 1)
    *knots, median = round_quantiles(values, np.append(shares.clip(0.003, 0.997), 0.5))
    knots = np.unique(knots if knots[0] < knots[-1] else round_quantiles(values, shares)).tolist()
    return [
        [("ramp", column, knots[at], knots[at + 1], float(np.clip(median, knots[at], knots[at + 1])))]
        for at in range(len(knots) - 1)
    ]


def flags(values: np.ndarray, column: int, levels: int) -> list[Term]:
    """One for each category, and one for a missing value, where enough rows have it and enough do not."""
    counts = [*np.bincount(values[values >= 0].astype(int), minlength=levels)] if levels else []
    terms: list[Term] = [[("in", column, level - 0.5, level + 0.5, 0.0)] for level in range(levels)]
    terms.append([("out", column, -np.inf, np.inf, 0.0)])
    counts.append(np.isnan(values).sum())
    if levels == 2 and counts[0] + counts[1] == len(values):  # the second says it all
        counts[0] = 0
    return [term for term, count in zip(terms, counts, strict=True) if min(count, len(values) - count) >= FEWEST_ROWS]


def steps(values: np.ndarray, column: int, pieces: int) -> list[Term]:
    """Conditions that the column is above a threshold."""
    if len(values := present(values)) < 2 * FEWEST_ROWS:
        return []
    cuts = np.unique(round_quantiles(values, np.linspace(0, 1, pieces + 1).clip(0.03, 0.97))).tolist()
    return [[("in", column, cut, np.inf, 0.0)] for cut in cuts if values[FEWEST_ROWS - 1] <= cut < values[-FEWEST_ROWS]]


def conditions(features: np.ndarray, levels: list[int], pieces: int) -> list[Term]:
    found = []
    for column, values in enumerate(features.T):
        found += flags(values, column, levels[column]) + ([] if levels[column] else steps(values, column, pieces))
    return found


def design_of(terms: list[Term], features: np.ndarray) -> np.ndarray:
    design, features = np.empty((len(terms), len(features)), np.float32), np.asfortranarray(features)
    for index, term in enumerate(terms):
        design[index] = term_values(term, features)
    return design.T


def sample_of(outcome: np.ndarray, weights: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """About that many rows at most, sparing the rarer outcome, with weights that stand in for the rest."""
    classes, most = outcome.astype(int), max(most, 2000)
    counts = np.bincount(classes, weights > 0, 2)
    chance = np.minimum(1, max(most / 2, most - counts.min()) / np.maximum(counts, 1))[classes]
    rows = np.flatnonzero((np.random.default_rng(0).random(len(outcome)) < chance) & (weights > 0))
    return rows, (weights / chance)[rows]
