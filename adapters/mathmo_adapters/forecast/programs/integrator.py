"""Fits the constants of differential equations. A compiled machine integrates many starts and guesses at once."""

from collections.abc import Callable

import numpy as np
from numba import njit
from scipy.optimize import least_squares

from .trees import Tree

OPCODES = {"add": 0, "mul": 1, "pow": 2, "sin": 3, "cos": 4}
NUDGE, CEILING = 1e-6, 1e6


@njit
def run_code(code: np.ndarray, registers: np.ndarray) -> None:
    for line in range(len(code)):
        operation, result, left, right = code[line, 0], code[line, 1], code[line, 2], code[line, 3]
        if operation == 0:
            for lane in range(registers.shape[1]):
                registers[result, lane] = registers[left, lane] + registers[right, lane]
        elif operation == 1:
            for lane in range(registers.shape[1]):
                registers[result, lane] = registers[left, lane] * registers[right, lane]
        else:
            for lane in range(registers.shape[1]):
                x = registers[left, lane]
                registers[result, lane] = (
                    1 / (x + 1e-300) if operation == 2 else np.sin(x) if operation == 3 else np.cos(x)
                )


@njit
def integrate(
    code: np.ndarray, rates: np.ndarray, registers: np.ndarray, dt: float, substeps: int, path: np.ndarray
) -> None:
    """Fourth-order Runge-Kutta. The first registers are the states, and `rates` says where their rates end up."""
    steps, states, lanes = path.shape
    for substep in range(steps * substeps):
        start, end = registers[:states].copy(), registers[:states].copy()
        slopes = np.empty((states, lanes))
        for stage in range(4):
            run_code(code, registers)
            weight, reach = dt / (6 if stage % 3 == 0 else 3), dt / (2 if stage < 2 else 1)
            for state in range(states):
                for lane in range(lanes):
                    slopes[state, lane] = registers[rates[state], lane]
            for state in range(states):
                for lane in range(lanes):
                    end[state, lane] += weight * slopes[state, lane]
                    moved = start[state, lane] + reach * slopes[state, lane]
                    registers[state, lane] = moved if stage < 3 else end[state, lane]
                    path[substep // substeps, state, lane] = end[state, lane]


class System:
    """Rates as trees of states, t and named constants. The only power that they may hold is -1."""

    def __init__(self, rates: dict[str, Tree], constants: list[str], step: float, substeps: int) -> None:
        self.step, self.substeps, self.states = step, substeps, [*rates, "t"]
        self._names = [*self.states, *constants]
        self._numbers: list[float] = []  # what the further registers start with
        self._lines: list[list[int]] = []
        self._rates = np.array([self._register(tree) for tree in [*rates.values(), 1.0]], dtype=np.int64)
        self._code = np.array(self._lines, dtype=np.int64).reshape(-1, 4)

    def _register(self, tree: Tree) -> int:
        if not isinstance(tree, list):
            self._numbers.append(tree)
            return len(self._names) + len(self._numbers) - 1
        if tree[0] == "var":
            return self._names.index(tree[1])
        left, *others = map(self._register, tree[1:])
        result = self._register(0.0)
        for right in others or [left]:
            self._lines.append([OPCODES[tree[0]], result, left, right])
            left = result
        return result

    def paths(self, values: dict[str, np.ndarray], steps: int) -> dict[str, np.ndarray]:
        """Each state after each step, from starts and constants whose shapes broadcast together."""
        given = np.array(np.broadcast_arrays(*(values[name] for name in self._names)), dtype=float)
        numbers = np.repeat(np.array(self._numbers)[:, None], given[0].size, axis=1)
        registers = np.vstack([given.reshape(len(given), -1), numbers])
        path = np.empty((steps, len(self.states), given[0].size))
        integrate(self._code, self._rates, registers, self.step / self.substeps, self.substeps, path)
        return {name: path[:, index].reshape(steps, *given.shape[1:]) for index, name in enumerate(self.states)}


def estimate(
    misfit: Callable[[np.ndarray], np.ndarray], start: np.ndarray, low: np.ndarray, high: np.ndarray, iterations: int
) -> tuple[float, np.ndarray]:
    """The least cost and its constants. `misfit` maps a column of constants to a column of errors, for many at once."""

    def bounded(guesses: np.ndarray) -> np.ndarray:
        with np.errstate(all="ignore"):
            return np.clip(np.nan_to_num(misfit(guesses), nan=CEILING), -CEILING, CEILING)

    def slopes(guess: np.ndarray) -> np.ndarray:
        errors = bounded(guess[:, None] + NUDGE * np.eye(len(guess), len(guess) + 1))
        return (errors[:, :-1] - errors[:, -1:]) / NUDGE

    start = np.clip(start, low + 1e-3, high - 1e-3)
    with np.errstate(all="ignore"):
        found = least_squares(
            lambda guess: bounded(guess[:, None])[:, 0], start, slopes, (low, high), ftol=1e-4, max_nfev=iterations
        )
    return float(found.cost), found.x
