"""A sum of a few terms from a library of products and functions."""

from collections.abc import Iterator
from itertools import combinations_with_replacement, permutations
from typing import Any

import numpy as np

from mathmo_tpsr.columns import Table
from mathmo_tpsr.terms import best_subsets

from .equation import predict  # noqa: F401
from .polishing import best_of, prepared

MOST_TERMS, SELECTION_ROWS = 16, 2000


def library(table: Table, degree: int, functions: bool) -> Iterator[tuple[Any, np.ndarray]]:
    """Each term's tree and values."""
    leaves, x = table.leaves, table.inputs.T
    distinct = [len(np.unique(column)) for column in x]
    for count in range(degree + 1):
        for group in combinations_with_replacement(range(len(x)), count):
            if any(group.count(index) >= distinct[index] for index in group):  # such as the square of a 1 or 0
                continue
            yield ["mul", 1.0, 1.0, *(leaves[index] for index in group)], x[list(group)].prod(axis=0)
    positive = [index for index in range(len(x)) if functions and x[index].min() > 0]
    for index in positive:
        yield ["log", leaves[index]], np.log(x[index])
        yield from ((["pow", leaves[index], power], x[index] ** power) for power in (0.5, -1.0, -2.0))
    for above, below in permutations(range(len(x)), 2):
        if below in positive:
            yield ["mul", leaves[above], ["pow", leaves[below], -1.0]], x[above] / x[below]


def sums(table: Table, degree: int, functions: bool) -> Iterator[Any]:
    """Ever longer sums, each with and without a constant."""
    terms = [term for term in library(table, degree, functions) if 0 < np.linalg.norm(term[1][:SELECTION_ROWS]) < 1e100]
    values, most = np.array([term[1] for term in terms]), min(MOST_TERMS, len(table.target) - 2)
    for chosen, _ in best_subsets(values[:, :SELECTION_ROWS], table.target[:SELECTION_ROWS], most):
        for subset in (chosen, chosen[1:]):
            norms = np.linalg.norm(values[subset], axis=1)
            weights = np.linalg.lstsq(values[subset].T / norms, table.target)[0] / norms
            yield ["add", 0.0, *(["mul", float(w), terms[at][0]] for w, at in zip(weights, subset, strict=True))]


def fit(features: np.ndarray, target: np.ndarray, *, degree: int = 2, functions: bool = False, size: int = 80) -> Any:
    table = prepared(features, target)
    return best_of(sums(table, degree, functions), table, size)
