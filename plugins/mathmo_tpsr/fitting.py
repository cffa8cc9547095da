"""Fitting a skeleton's constants to data."""

import math
from typing import NamedTuple

import numpy as np

from mathmo_tpsr import kernels
from mathmo_tpsr.tokens import HAS_CONSTANT, Array, Skeleton

EXACT = 1e-14  # The share of variance left unexplained below which a fit counts as exact.
UNKNOWN = math.nan


class Formula(NamedTuple):
    """A skeleton with one constant beside each token: UNKNOWN if it needs a start, ignored if the token has none."""

    skeleton: Skeleton
    constants: tuple[float, ...]

    @classmethod
    def of(cls, *tokens: int, constant: float = UNKNOWN) -> "Formula":
        return cls(tokens, (constant,) * len(tokens))

    @property
    def size(self) -> int:
        return len(self.skeleton) + sum(map(HAS_CONSTANT.__getitem__, self.skeleton))

    def part(self, start: int, stop: int | None = None) -> "Formula":
        return Formula(self.skeleton[start:stop], self.constants[start:stop])

    def then(self, *others: "Formula") -> "Formula":
        skeleton, constants = self
        for other in others:
            skeleton, constants = skeleton + other.skeleton, constants + other.constants
        return Formula(skeleton, constants)

    def arrays(self) -> tuple[kernels.Integers, Array]:
        return np.array(self.skeleton, dtype=np.int64), np.array(self.constants, dtype=float)


class Fit(NamedTuple):
    error: float  # 1 - R2; infinite if the formula is undefined on some row.
    formula: Formula


class Care(NamedTuple):
    """How hard to fit: random starts screened, how many of them descend, and the steps of each descent."""

    starts: int
    descents: int
    steps: int


THOROUGH = Care(48, 4, 20)
QUICK = Care(10, 1, 12)
WARM = Care(1, 1, 12)
FINAL = Care(1, 1, 100)


class Data:
    """Finite rows of inputs (rows, variables) and a target that varies. Each miss is multiplied by its row's weight."""

    def __init__(self, inputs: Array, target: Array, offset: bool = True, weights: Array | None = None) -> None:
        self.inputs, self.target = inputs, target
        self.columns = np.array(inputs.T, dtype=float, order="C")
        self.weights = np.ones(len(target)) if weights is None else weights
        self.mean = float(np.average(target, weights=self.weights**2))
        self.level = offset * self.weights
        self.centred = self.weights * (target - offset * self.mean)
        self.variation = float(np.square(self.weights * (target - self.mean)).sum())
        self.energy = float(target @ target)

    def fit(self, formula: Formula, care: Care, seed: int = 0) -> Fit:
        rows = self.columns, self.centred, self.level, self.weights
        error, constants = kernels.fit_constants(*formula.arrays(), *rows, *care, seed)
        return Fit(error / self.variation, Formula(formula.skeleton, tuple(constants.tolist())))

    def subtree_values(self, formula: Formula) -> Array:
        """The value of the subtree at each position: (tokens, rows)."""
        tokens, constants = formula.arrays()
        values = np.empty((len(tokens), len(self.target)))
        kernels.forward(tokens, kernels.second_operands(tokens), constants, self.columns, values)
        return values

    def derivatives(self, formula: Formula, values: Array) -> tuple[Array, Array]:
        """The skeleton's derivatives by each subtree and by each constant."""
        tokens, constants = formula.arrays()
        adjoints, jacobian = np.empty_like(values), np.empty_like(values)
        count = kernels.backward(tokens, kernels.second_operands(tokens), constants, values, adjoints, jacobian)
        return adjoints, jacobian[:count]

    def scale_and_offset(self, value: Array) -> tuple[float, float]:
        """The least-squares line from a skeleton's value to the target."""
        scale = kernels.regress(value, self.centred, self.level, self.weights, *np.empty((2, len(value))))[1]
        return scale, float(self.level**2 @ (self.target - scale * value) / (self.weights @ self.weights))
