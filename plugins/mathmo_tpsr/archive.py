"""Every formula fitted so far, and the best at each size."""

import math

import numpy as np

from mathmo_tpsr.fitting import EXACT, THOROUGH, Care, Data, Fit, Formula
from mathmo_tpsr.tokens import Skeleton

PAPER_LENGTH_SCALE = 200  # L in Eq. 2.
SHORT = 20


class Archive:
    def __init__(self, data: Data, rng: np.random.Generator) -> None:
        self.data, self.rng = data, rng
        self.fits: dict[Skeleton, Fit] = {}
        self.best_by_size: dict[int, Fit] = {}
        self.lowest_error = math.inf
        self._first_seed = int(rng.integers(2**30))
        self.count = 0  # Fits made.

    def exact(self) -> bool:
        """Whether the search can stop. A long formula can be a close imitation, so it must match the last digits."""
        if self.lowest_error > EXACT:
            return False
        return any(fit.error <= (EXACT if size <= SHORT else 1e-22) for size, fit in self.best_by_size.items())

    def fit(self, formula: Formula, care: Care) -> Fit:
        """Fit a formula and record it; return the best fit that its skeleton has had."""
        self.count += 1
        fit = self.data.fit(formula, care, self._first_seed + self.count)
        if (earlier := self.fits.get(formula.skeleton)) and earlier.error <= fit.error:
            return earlier
        self.fits[formula.skeleton] = fit
        if fit.error < self.best_by_size.get(formula.size, (math.inf,))[0]:
            self.best_by_size[formula.size] = fit
            self.lowest_error = min(self.lowest_error, fit.error)
        return fit

    def fit_once(self, skeleton: Skeleton) -> Fit:
        return self.fits.get(skeleton) or self.fit(Formula.of(*skeleton), THOROUGH)

    def reward(self, skeleton: Skeleton, brevity: float) -> float:
        """Eq. 2, with the square root of the NMSE as in the authors' program."""
        nmse = self.fit_once(skeleton).error * self.data.variation / self.data.energy
        return 1 / (1 + math.sqrt(nmse)) + brevity * math.exp(-len(skeleton) / PAPER_LENGTH_SCALE)

    def front(self) -> list[Fit]:
        """The fits that no smaller one matches, smallest first."""
        front: list[Fit] = []
        for _, fit in sorted(self.best_by_size.items()):
            if not front or max(fit.error, EXACT) < 0.9999 * front[-1].error:
                front.append(fit)
        return front
