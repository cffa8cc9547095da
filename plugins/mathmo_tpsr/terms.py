"""A library of small terms, and sparse linear combinations of terms."""

from collections.abc import Iterable, Iterator
from functools import reduce
from itertools import combinations, combinations_with_replacement, permutations
from typing import NamedTuple

import numpy as np

from mathmo_tpsr.fitting import EXACT, Data, Formula
from mathmo_tpsr.tokens import ADD, COS, FIRST_VARIABLE, LOG, MUL, ONE, POWER, SIN, Array, subtree_ends

UNIT = Formula.of(ONE)


class Terms(NamedTuple):
    formulas: list[Formula]
    values: Array  # (terms, rows)

    def __or__(self, other: "Terms") -> "Terms":
        return Terms(self.formulas + other.formulas, np.vstack([self.values, other.values]))

    def pick(self, indices: Iterable[int]) -> "Terms":
        chosen = list(indices)
        return Terms([self.formulas[index] for index in chosen], self.values[chosen])

    def sample(self, count: int, rng: np.random.Generator) -> "Terms":
        return self.pick(rng.permutation(len(self.formulas))[:count].tolist())

    def usable(self) -> "Terms":
        """Without the terms that are undefined, overflow or repeat an earlier one."""
        with np.errstate(all="ignore"):
            norms = np.linalg.norm(self.values, axis=1)
            prints = np.abs(self.values @ np.cos(np.arange(self.values.shape[1])) / norms).round(10)
        sound = np.flatnonzero((norms > 1e-50) & (norms < 1e50))
        return self.pick(np.sort(sound[np.unique(prints[sound], return_index=True)[1]]).tolist())


def product(*factors: Formula) -> Formula:
    return reduce(lambda rest, factor: Formula.of(MUL).then(factor, rest), reversed(factors))


def plus(first: Formula, coefficient: float, second: Formula) -> Formula:
    return Formula.of(ADD, constant=coefficient).then(first, second)


def unary(token: int, operand: Formula, constant: float = 1.0) -> Formula:
    return Formula.of(token, constant=constant).then(operand)


def variables_of(data: Data) -> list[Formula]:
    return [Formula.of(FIRST_VARIABLE + index) for index in range(len(data.columns))]


def evaluate_terms(formulas: list[Formula], data: Data) -> Terms:
    values = [data.subtree_values(formula)[0] for formula in formulas]
    return Terms(formulas, np.reshape(values, (len(formulas), len(data.target)))).usable()


def simple_terms(data: Data) -> Terms:
    """One, each variable under a few powers and functions, and products and ratios of two."""
    xs = variables_of(data)
    formulas = [UNIT, *xs]
    formulas += [unary(token, x) for token in (POWER[-1], POWER[2], POWER[-2], POWER[3], SIN, COS, LOG) for x in xs]
    formulas += [product(x, y) for x, y in combinations(xs, 2)]
    formulas += [product(x, unary(POWER[-1], y)) for x, y in permutations(xs, 2)]
    return evaluate_terms(formulas, data)


def compound_terms(data: Data, count: int, rng: np.random.Generator) -> Terms:
    """Up to `count` products of two or three factors, and waves of two variables."""
    xs = variables_of(data)
    factors = [*xs, *(unary(POWER[exponent], x) for exponent in (-1, 2, -2) for x in xs)]
    waves = [unary(token, x) for token in (SIN, COS) for x in xs]
    pairs = [pair for pair in combinations_with_replacement(factors + waves, 2) if _may_multiply(pair, waves)]
    triples = [triple for triple in combinations(factors[: 2 * len(xs)], 3) if _may_multiply(triple, waves)]
    groups = [*pairs, *triples]
    formulas = [product(*groups[index]) for index in rng.permutation(len(groups))[:count]]
    for x, y in combinations(xs, 2):
        angles = plus(x, -1.0, y), plus(x, 1.0, y), product(x, y)
        formulas += [unary(token, angle) for token in (SIN, COS) for angle in angles]
    return evaluate_terms(formulas, data)


def _may_multiply(factors: tuple[Formula, ...], waves: list[Formula]) -> bool:
    """Two powers of one variable are better written as one."""
    powered = [factor.skeleton[-1] for factor in factors if factor not in waves]
    return len(set(powered)) == len(powered)


def subtrees(formula: Formula) -> list[Formula]:
    return [formula.part(start, end) for start, end in enumerate(subtree_ends(formula.skeleton))]


def sparse_sums(terms: Terms, target: Array, most: int) -> Iterator[Formula]:
    """Ever longer sums that fit the target."""
    values = np.vstack([np.ones(len(target)), terms.values])
    for (_, first, *others), (_, scale, *weights) in best_subsets(values, target, min(most, len(target) // 3)):
        formula = terms.formulas[first - 1]
        for index, weight in zip(others, weights, strict=True):
            formula = plus(formula, weight / scale, terms.formulas[index - 1])
        yield formula


def best_subsets(values: Array, target: Array, most: int) -> Iterator[tuple[list[int], list[float]]]:
    """Row 0 of `values` and ever more of the others, with their weights: forward selection, exchanging as it goes."""
    norms = np.linalg.norm(values, axis=1)
    basis, chosen = values / norms[:, None], [0]
    for _ in range(min(most, len(values) - 1)):
        chosen.append(_best_addition(basis, chosen, target))
        for index in chosen[1:-1]:
            chosen.remove(index)
            chosen.append(_best_addition(basis, chosen, target))
        solution = np.linalg.lstsq(basis[chosen].T, target)[0]
        if not solution[1:].all():
            return
        yield list(chosen), (solution / norms[chosen]).tolist()
        if np.var(target - solution @ basis[chosen]) <= EXACT * np.var(target):
            return


def _best_addition(basis: Array, chosen: list[int], target: Array) -> int:
    span = np.linalg.qr(basis[chosen].T)[0]
    novelty = 1 - np.square(basis @ span).sum(axis=1)
    gains = np.square(basis @ (target - span @ (span.T @ target))) / np.maximum(novelty, 1e-10)
    gains[chosen] = -1
    return int(gains.argmax())
