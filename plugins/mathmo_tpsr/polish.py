"""Turning a search's best fits into a front of tidy equations, and choosing one."""

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from operator import getitem
from typing import Any

import numpy as np

from mathmo import equations
from mathmo.equations import Expression
from mathmo_tpsr.algebra import simplify, to_expression
from mathmo_tpsr.columns import Table
from mathmo_tpsr.fitting import EXACT, FINAL, Data, Formula
from mathmo_tpsr.tokens import Array

# What an equation must earn to pay for each, in units of twice the log-likelihood.
SIZE_PENALTY, CONSTANT_PENALTY, POLE_PENALTY = 2.0, 2.5, 15.0
SIGNIFICANT = 5.0
CLOSE = 1e-9  # Short of an exact fit, an error below this is not worth a longer equation.
PROBES = 1000
SNAPPING = 9.0  # What a snap may cost, in twice the log-likelihood: three standard errors.
MOST_SNAPPED = 6  # An equation with more constants is an approximation, and snapping them is slow.
NEAR, STEP = 0.15, 1e-7  # As shares of a constant: how far it may be snapped, and the step of its derivative.


@dataclass(frozen=True)
class Equation:
    expression: Expression
    error: float  # 1 - R2 on the rows that were fitted, kept in this form so that tiny errors stay apart.

    @property
    def r2(self) -> float:
        return 1 - self.error

    @property
    def size(self) -> int:
        return equations.size(self.expression)

    @property
    def constants(self) -> int:
        """How many numbers were fitted. Signs, ones, and whole and half exponents do not count."""
        return sum(1 for _ in _numbers(self.expression))

    def __str__(self) -> str:
        return equations.to_text(self.expression)


class Polisher:
    def __init__(self, table: Table) -> None:
        self.table = table
        self.variants = [Data(table.inputs, table.target, offset, table.weights) for offset in (True, False)]
        self.mean = Equation(self.variants[0].mean * table.unit, float(np.ptp(table.target) > 0))

    def front(self, candidates: Iterable[Equation]) -> list[Equation]:
        """From the mean upwards, with constants rounded."""
        rows = len(self.table.target)
        unrounded = pareto_front([self.mean, *candidates], rows)
        return pareto_front([self.rounded(self.snapped(equation)) for equation in unrounded], rows)

    def equations(self, formula: Formula) -> Iterator[Equation]:
        """A formula refitted on every row, with its offset and, if that costs little, without."""
        errors = []
        for data in self.variants:
            error, fitted = data.fit(formula, FINAL)
            errors.append(max(error, EXACT))
            if not errors[-1] < errors[0] * (1 + 20 / len(data.target)):
                return
            values = data.subtree_values(fitted)
            scale, offset = (self.table.unit * number for number in data.scale_and_offset(values[0]))
            if math.isfinite(scale + offset) and not np.isinf(fitted.constants).any():
                tree = to_expression(fitted, values, self.table.leaves)
                equation = self.simplified(self.score(["add", ["mul", scale, tree], offset]))
                if equation.error < math.inf:
                    yield equation

    def values(self, expression: Expression) -> Array:
        """On the table's rows, in the target's rescaled unit."""
        return equations.evaluate(expression, self.table.columns) / self.table.unit

    def misses(self, expression: Expression) -> Array:
        return (self.values(expression) - self.table.target) * self.table.weights

    def score(self, expression: Expression) -> Equation:
        misses = self.misses(expression)
        error = float(misses @ misses) / self.variants[0].variation
        return Equation(expression, error if error < math.inf else math.inf)

    def simplified(self, equation: Equation) -> Equation:
        """The simplified form, unless extreme units push its constants out of range."""
        with suppress(ArithmeticError):
            simple = self.score(simplify(equation.expression))
            if simple.error <= 1.001 * equation.error + EXACT:
                return simple
        return equation

    def snapped(self, equation: Equation) -> Equation:
        """Make constants 1 and exponents whole or half, one at a time, where the noise cannot tell them from that."""
        while equation.error > EXACT and equation.constants <= MOST_SNAPPED:
            simpler = min(self._snaps(equation.expression), key=lambda trial: trial.error, default=None)
            if not (simpler and simpler.error < equation.error * (1 + SNAPPING / max(len(self.table.target), 40))):
                break
            equation = simpler
        return equation

    def _snaps(self, expression: Expression) -> Iterator[Equation]:
        """For each constant that is nearly simple, the equation with it simple and the others moved to make up."""
        numbers = dict(_numbers(expression))
        for path, number in numbers.items():
            simple = _simplest(expression, path, number)
            if abs(number - simple) < NEAR * abs(simple):
                others = {other: numbers[other] for other in numbers if other != path}
                yield self.score(self._stepped(_with_number(expression, path, simple), others))

    def _stepped(self, expression: Expression, numbers: dict[tuple[int, ...], float]) -> Expression:
        """After one Gauss-Newton step on these constants."""
        misses = self.misses(expression)
        nudged = (_with_number(expression, path, number * (1 + STEP)) for path, number in numbers.items())
        slopes = np.reshape([(self.misses(each) - misses) / STEP for each in nudged], (len(numbers), len(misses)))
        if not np.isfinite(slopes.sum() + misses.sum()):
            return expression
        shares = np.linalg.lstsq(slopes.T, misses, rcond=10 * STEP)[0]
        for (path, number), share in zip(numbers.items(), shares.tolist(), strict=True):
            if math.isfinite(moved := number * (1 - share)):
                expression = _with_number(expression, path, moved)
        return expression

    def rounded(self, equation: Equation) -> Equation:
        """Give each constant the fewest digits that keep the error within a fraction of its own uncertainty."""
        allowed = equation.error * (1 + 0.5 / max(len(self.table.target), 50)) + EXACT * 1e-6
        for path, number in list(_numbers(equation.expression)):
            for rough in dict.fromkeys([0.0, *(float(f"{number:.{digits}g}") for digits in range(1, 13))]):
                if rough == number or not math.isfinite(rough):
                    break
                trial = self.score(_with_number(equation.expression, path, rough))
                if trial.error <= allowed:
                    equation = trial
                    break
        return self.simplified(equation)

    def best_supported(self, front: list[Equation], rng: np.random.Generator) -> Equation:
        """The lowest information criterion. It charges for size, the more so on few rows, and for nearby poles."""
        target, rows = self.table.target, len(self.table.target)
        own, other = rng.integers(rows, size=(2, PROBES))
        probes = {
            name: (x[own] + rng.uniform(-0.1, 0.5, PROBES) * (x[other] - x[own])).clip(x.min(), x.max())
            for name, x in self.table.columns.items()
        }

        def criterion(equation: Equation) -> float:
            between_rows = equations.evaluate(equation.expression, probes) / self.table.unit
            tame = (np.abs(between_rows - (target.min() + target.max()) / 2) < 1.5 * np.ptp(target)).all()
            cost = SIZE_PENALTY * equation.size + CONSTANT_PENALTY * equation.constants
            crowding = rows / max(rows - equation.size / 2, 0.5)
            error = EXACT if equation.error <= EXACT else equation.error + CLOSE
            return rows * math.log(error) + cost * crowding + (0 if tame else POLE_PENALTY)

        # With as many constants as rows, any shape fits.
        return min([equation for equation in front if equation.constants < rows - 1] or front[:1], key=criterion)


def pareto_front(candidates: list[Equation], rows: int) -> list[Equation]:
    """One equation for each size that improves on all smaller ones, smallest first."""

    def rank(equation: Equation) -> tuple[int, float]:
        # Within a size, x^2 beats x^2.01 unless the extra constant is significant.
        return equation.size, rows * math.log(max(equation.error, EXACT)) + SIGNIFICANT * equation.constants

    front: list[Equation] = []
    for equation in sorted(candidates, key=rank):
        if not front or (equation.size > front[-1].size and max(equation.error, EXACT) < front[-1].error):
            front.append(equation)
    return front


def _numbers(expression: Expression, path: tuple[int, ...] = ()) -> Iterator[tuple[tuple[int, ...], float]]:
    """Each constant with its position, leaving out 1, -1, and whole and half exponents."""
    if not isinstance(expression, list):
        yield from [(path, expression)] if abs(expression) != 1 else []
    elif expression[0] != "var":
        for index, operand in enumerate(expression[1:], 1):
            is_exponent = expression[0] == "pow" and index == 2 and not isinstance(operand, list)
            if not (is_exponent and 2 * operand % 1 == 0):
                yield from _numbers(operand, (*path, index))


def _simplest(expression: Any, path: tuple[int, ...], number: float) -> float:
    """The nearest value at which the constant would no longer count as fitted."""
    parent = reduce(getitem, path[:-1], expression)
    return round(2 * number) / 2 if path[-1:] == (2,) and parent[0] == "pow" else math.copysign(1, number)


def _with_number(expression: Expression, path: tuple[int, ...], number: float) -> Expression:
    if not isinstance(expression, list):
        return number
    index = path[0]
    return [*expression[:index], _with_number(expression[index], path[1:], number), *expression[index + 1 :]]
