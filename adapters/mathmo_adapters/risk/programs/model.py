"""The one form that every built-in fit takes, and how it predicts.

A model's log-odds are its `shift` plus a weighted sum over its `parts`. A part holds terms with coefficients, or trees.
A term is a product of factors `[kind, column, low, high, centre]`, where the kind is one of:
"in": 1 if low < value <= high, which a missing value never is; "out": the opposite;
"ramp": the value held between low and high, less the centre, or 0 if it is missing.
"""

from typing import Any

import numpy as np

Plain = dict[str, Any]
Factor = tuple[str, int, float, float, float]
Term = list[Factor]

SUREST = 1e-6


def to_risk(odds: Any) -> np.ndarray:
    return 1 / (1 + np.exp(-np.clip(odds, -30, 30)))


def to_log_odds(risk: Any) -> np.ndarray:
    risk = np.clip(risk, SUREST, 1 - SUREST)
    return np.log(risk / (1 - risk))


def term_values(term: Term, features: np.ndarray) -> np.ndarray:
    product = np.ones(len(features))
    for kind, column, low, high, centre in term:
        values = features[:, column]
        if kind == "ramp":
            product *= np.where(np.isnan(values), 0, np.clip(values, low, high) - centre)
        else:
            product *= ((values > low) & (values <= high)) == (kind == "in")
    return product


def sum_of_trees(trees: Plain, features: np.ndarray) -> np.ndarray:
    """A node sends a row to its second child if low < value <= high. A leaf is its own child."""
    total, children = np.zeros(len(features)), trees["children"].astype(np.intp).ravel()
    columns, low, high = trees["column"].astype(np.intp), trees["low"], trees["high"]
    for start in range(0, len(features), 1024):  # in blocks that stay in the processor's cache
        block = features[start : start + 1024]
        cells, offsets = block.ravel(), np.arange(len(block)) * block.shape[1]
        for first in range(0, len(trees["roots"]), 16):
            nodes = trees["roots"][first : first + 16, None]
            for _ in range(trees["depths"][first : first + 16].max()):
                values = cells.take(columns.take(nodes) + offsets)
                nodes = children.take(2 * nodes + ((values > low.take(nodes)) & (values <= high.take(nodes))))
            total[start : start + 1024] += trees["value"].take(nodes).sum(axis=0, dtype=float)
    return total


def linked(link: str, score: np.ndarray) -> np.ndarray:
    """The log-odds for a score that is a risk, the log of a cumulative hazard, or log-odds already."""
    if link == "hazard":
        return to_log_odds(-np.expm1(-np.exp(np.minimum(score, 30))))
    return to_log_odds(score) if link == "risk" else score


def part_log_odds(part: Plain, features: np.ndarray) -> np.ndarray:
    if "trees" in part:
        return linked(part["link"], part["intercept"] + sum_of_trees(part["trees"], features))
    score, counted = np.full(len(features), part["intercept"]), np.ones(len(features))
    features = np.asfortranarray(features)
    for term, coefficient in zip(part["terms"], part["coefficients"], strict=True):
        values = term_values(term, features)
        score += coefficient * values * counted
        if part["form"] == "list":  # only the first rule that holds counts
            counted *= 1 - values
    return linked(part["link"], score)


def predict(fitted: Plain, features: np.ndarray) -> np.ndarray:
    return to_risk(fitted["shift"] + sum(part["weight"] * part_log_odds(part, features) for part in fitted["parts"]))
