"""A product of powers and exponentials, which is a sum in logarithms."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.optimize import least_squares

from mathmo_tpsr.columns import Table
from mathmo_tpsr.terms import best_subsets

from .equation import predict  # noqa: F401
from .polishing import best_of, prepared

STANDARD_ERRORS, FARTHEST = 3.0, 0.1  # An exponent this close to a whole number, a half or a third becomes that.


def estimate(design: np.ndarray, y: np.ndarray, known: np.ndarray, relative: bool) -> tuple[np.ndarray, ...]:
    """The weights of y = exp(design @ weights + known), their standard errors, and the misses."""
    above = y > 0
    logs, trust = np.log(y[above]) - known[above], np.ones(above.sum()) if relative else y[above]
    weights = np.linalg.lstsq(design[above] * trust[:, None], logs * trust)[0]
    slopes, misses = design[above], design[above] @ weights - logs
    if not relative:
        found = least_squares(
            lambda at: np.exp(design @ at + known) - y,
            weights,
            lambda at: design * np.exp(design @ at + known)[:, None],
            x_scale="jac",
            max_nfev=30,
        )
        weights, slopes, misses = found.x, found.jac, found.fun
    variance = max(misses @ misses / max(len(misses) - len(weights), 1), 1e-24)
    return weights, np.sqrt(variance * np.square(np.linalg.pinv(slopes)).sum(axis=1)), misses


def with_simple_exponents(design: np.ndarray, y: np.ndarray, powers: list[bool], relative: bool) -> np.ndarray:
    """Fixes exponents one at a time, the surest first, and fits the rest again."""
    weights, free = np.zeros(len(powers)), np.ones(len(powers), bool)
    while True:
        weights[free], errors, _ = estimate(design[:, free], y, design[:, ~free] @ weights[~free], relative)
        options = [
            (parts, error, index)
            for index, error in zip(np.flatnonzero(free), errors, strict=True)
            for parts in (1, 2, 3)
            if powers[index]
            and abs(round(weights[index] * parts) / parts - weights[index]) < min(STANDARD_ERRORS * error, FARTHEST)
        ]
        if not options:
            return weights
        parts, _, index = min(options)
        weights[index], free[index] = round(weights[index] * parts) / parts, False


def products(table: Table, relative: bool, exponentials: bool, factors: int) -> Iterator[Any]:
    sign = 1.0 if np.mean(table.target > 0) >= np.mean(table.target < 0) else -1.0
    y, terms = sign * table.target, list[tuple[Any, bool, np.ndarray]]([(1.0, False, np.ones(len(table.target)))])
    for leaf, x in zip(table.leaves, table.inputs.T, strict=True):
        one_sign = x.min() > 0 or x.max() < 0
        terms += [(["mul", float(np.sign(x[0])), leaf], True, np.log(np.abs(x)))] if one_sign else []
        terms += [(leaf, False, x)] if exponentials or not one_sign else []
    values, above = np.array([term[2] for term in terms]), y > 0
    trust = np.ones(above.sum()) if relative else y[above]
    laws = []
    for chosen, _ in best_subsets(values[:, above] * trust, np.log(y[above]) * trust, min(factors, above.sum() - 2)):
        design, powers = values[chosen].T, [terms[index][1] for index in chosen]
        try:
            misses = estimate(design, y, np.zeros(len(y)), relative)[2]
            weights = with_simple_exponents(design, y, powers, relative)
        except ValueError:  # the exponential overflows
            continue
        tree = ["mul", sign, ["exp", float(weights[0])]]
        for index, weight in zip(chosen[1:], weights[1:].tolist(), strict=True):
            leaf, is_power, _ = terms[index]
            tree.append(["pow", leaf, weight] if is_power else ["exp", ["mul", weight, leaf]])
        laws.append((len(misses) * np.log(misses @ misses + 1e-24) + 8 * len(chosen), tree))
    # Relative errors choose among these, because the polishing knows only absolute ones.
    yield from (tree for _, tree in sorted(laws, key=lambda law: law[0])[: 1 if relative else None])


def fit(
    features: np.ndarray, target: np.ndarray, *, relative: bool = False, exponentials: bool = False, factors: int = 10
) -> Any:
    table = prepared(features, target)
    return best_of(products(table, relative, exponentials, factors), table)
