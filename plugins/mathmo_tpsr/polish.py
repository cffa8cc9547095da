"""Turning a search's best fits into a front of tidy equations, and choosing one."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from mathmo import equations
from mathmo.equations import Expression
from mathmo_tpsr.algebra import simplify, to_expression
from mathmo_tpsr.columns import Table
from mathmo_tpsr.fitting import EXACT, FINAL, Data, Formula

SIZE_PENALTY = 2.5  # What a node must earn, in units of twice the log-likelihood.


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

    def __str__(self) -> str:
        return equations.to_text(self.expression)


class Polisher:
    def __init__(self, table: Table) -> None:
        self.table = table
        self.variants = [Data(table.inputs, table.target, offset) for offset in (True, False)]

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
            if math.isfinite(scale + offset):
                tree = to_expression(fitted, values, self.table.leaves)
                equation = self.simplified(self.score(["add", ["mul", scale, tree], offset]))
                if equation.error < math.inf:
                    yield equation

    def score(self, expression: Expression) -> Equation:
        misses = equations.evaluate(expression, self.table.columns) / self.table.unit - self.table.target
        error = float(misses @ misses) / self.variants[0].variation
        return Equation(expression, error if error < math.inf else math.inf)

    def simplified(self, equation: Equation) -> Equation:
        """The simplified form, unless extreme units push its constants out of range."""
        with suppress(ArithmeticError):
            simple = self.score(simplify(equation.expression))
            if simple.error <= 1.001 * equation.error + EXACT:
                return simple
        return equation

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


def pareto_front(candidates: list[Equation]) -> list[Equation]:
    """The equations that no other matches in both size and error, smallest first."""
    front: list[Equation] = []
    for equation in sorted(candidates, key=lambda equation: (equation.size, equation.error)):
        if not front or max(equation.error, EXACT) < front[-1].error:
            front.append(equation)
    return front


def best_supported(front: list[Equation], rows: int) -> Equation:
    """The equation with the lowest information criterion, which charges for size, the more so on few rows."""

    def criterion(equation: Equation) -> float:
        crowding = rows / max(rows - equation.size / 2, 0.5)
        return rows * math.log(max(equation.error, EXACT)) + SIZE_PENALTY * equation.size * crowding

    return min(front, key=criterion)


def _numbers(expression: Expression, path: tuple[int, ...] = ()) -> Iterator[tuple[tuple[int, ...], float]]:
    """Each constant with its position, leaving out whole and half exponents."""
    if not isinstance(expression, list):
        yield path, expression
    elif expression[0] != "var":
        for index, operand in enumerate(expression[1:], 1):
            if not (expression[0] == "pow" and index == 2 and np.isscalar(operand) and 2 * operand % 1 == 0):
                yield from _numbers(operand, (*path, index))


def _with_number(expression: Expression, path: tuple[int, ...], number: float) -> Expression:
    if not isinstance(expression, list):
        return number
    index = path[0]
    return [*expression[:index], _with_number(expression[index], path[1:], number), *expression[index + 1 :]]
