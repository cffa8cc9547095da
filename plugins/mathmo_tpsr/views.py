"""Transformed targets: a law that is hard to see in y may be plain in its square, its reciprocal or a residual."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from mathmo_tpsr.archive import Archive
from mathmo_tpsr.fitting import THOROUGH, Data, Formula
from mathmo_tpsr.terms import UNIT, plus, product, unary, variables_of
from mathmo_tpsr.tokens import EXP, POWER, Array


class View(NamedTuple):
    target: Array
    restore: Callable[[Formula], Formula]  # From a formula for this target to one for the real target.


def views(archive: Archive) -> Iterator[View]:
    """An endless cycle of the views that suit the data, starting with the target itself."""
    data, y = archive.data, archive.data.target
    one_sign = y.min() > 0 or y.max() < 0
    while True:
        yield View(y, lambda formula: formula)
        yield from _quotient(data, _power_law(data))
        if one_sign:
            yield from _view(data, 1 / y, lambda inner, scale: unary(POWER[-1], inner))
        yield from _residual(archive)
        if one_sign:
            yield from _view(data, y**2, lambda inner, scale: unary(POWER[0.5], inner))
        yield View(y, lambda formula: formula)
        for index in archive.rng.permutation(len(data.columns))[:2]:
            yield from _quotient(data, variables_of(data)[index])
        if one_sign:
            yield from _view(data, np.log(np.abs(y)), lambda inner, scale: unary(EXP, inner, scale), offset=False)


def _view(data: Data, target: Array, wrap: Callable[[Formula, float], Formula], offset: bool = True) -> Iterator[View]:
    """A view whose formulas are fitted to it first, so that their constants are good starts for the real target."""
    if not 1e-12 * np.mean(target**2) < np.var(target) < 1e100:
        return
    transformed = Data(data.inputs, target)

    def restore(formula: Formula) -> Formula:
        formula = transformed.fit(formula, THOROUGH).formula
        value = transformed.subtree_values(formula)[0]
        scale, shift = transformed.scale_and_offset(value)
        matters = offset and scale and abs(shift) > 0.01 * np.abs(target).min()
        return wrap(plus(formula, shift / scale, UNIT) if matters else formula, scale)

    yield View(target, restore)


def _quotient(data: Data, divisor: Formula | None) -> Iterator[View]:
    if divisor:
        yield from _view(data, data.target / data.subtree_values(divisor)[0], lambda inner, _: product(divisor, inner))


def _residual(archive: Archive) -> Iterator[View]:
    """What a short formula of the front leaves unexplained."""
    data = archive.data
    if short := [fit.formula for fit in archive.front() if fit.formula.size <= 14]:
        value = data.subtree_values(short[-1])[0]
        scale = data.scale_and_offset(value)[0] or np.nan
        residual = data.target - scale * value
        yield from _view(data, residual, lambda inner, own: plus(short[-1], own / scale, inner), offset=False)


def _power_law(data: Data) -> Formula | None:
    """The product of the variables whose exponents, in a log-log regression, are close to halves."""
    logs = np.log(np.abs(np.vstack([data.columns, data.target])) + 1e-12)
    logs -= logs.mean(axis=1, keepdims=True)
    exponents = np.linalg.lstsq(logs[:-1].T, logs[-1])[0]
    factors = []
    for x, exponent in zip(variables_of(data), exponents.tolist(), strict=True):
        half = round(2 * exponent) / 2
        if abs(exponent - half) < 0.1 and (half == 1 or half in POWER):
            factors.append(x if half == 1 else unary(POWER[half], x))
    return product(*factors) if factors else None
