"""The built-in surrogate: for each family, a Gaussian process from settings to objectives."""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from mathmo.algorithm.history import History
from mathmo.family import Family
from mathmo.program import Program

DRAWS, RECENT = 16, 100
FLOOR = -0.1
"""A draw beats the best value so far by at most this, or hopes of a new extreme would outbid every gap."""
# Prior variances on the unit scale. The trend carries effects such as effort on time, and the bumps the rest.
TREND, BUMPS, NOISE, BUMP_WIDTH = 0.02, 0.004, 0.0005, 0.5


class Regression:
    def __init__(self, families: Sequence[Family]) -> None:
        self.families = families

    def predict(self, programs: Sequence[Program], history: History, rng: np.random.Generator) -> dict[str, np.ndarray]:
        # All candidates share the draws, so that luck does not rank them.
        quantiles = [NormalDist().inv_cdf((index + 0.5) / DRAWS) for index in range(DRAWS)]
        deviations, predictions = np.transpose([rng.permutation(quantiles) for _ in history.objectives]), {}
        for family in self.families:
            wanted = [program for program in programs if (program.origin, program.name) == ("family", family.name)]
            known = history.members(family.name)[-RECENT:]
            if wanted and known and history.succeeded:
                seen = _features(family, [trial.program for trial in known])
                means, spreads = posterior(seen, history.points(known), _features(family, wanted))
                for program, mean, spread in zip(wanted, means, spreads, strict=True):
                    predictions[program.identity] = np.maximum(mean + spread * deviations, FLOOR)
        return predictions


def posterior(seen: np.ndarray, targets: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean of each target and their common standard deviation, at the rows of `wanted`."""
    centre, level = seen.mean(axis=0), targets.mean(axis=0)
    seen, wanted = seen - centre, wanted - centre
    between = _covariance(seen, wanted)
    weights = np.linalg.solve(_covariance(seen, seen) + NOISE * np.eye(len(seen)), between)
    variances = np.diag(_covariance(wanted, wanted)) - (weights * between).sum(axis=0)
    return level + weights.T @ (targets - level), np.sqrt(np.maximum(variances, 0) + NOISE)


def _covariance(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    distances = ((first[:, None] - second[None]) ** 2).sum(axis=2)
    return TREND * first @ second.T + BUMPS * np.exp(-distances / (2 * BUMP_WIDTH**2))


def _features(family: Family, programs: Sequence[Program]) -> np.ndarray:
    usual = (family.program({}) or programs[0]).settings
    settings = [{**usual, **program.settings} for program in programs]
    return np.array([[x for name, axis in family.space.items() for x in axis.encode(each[name])] for each in settings])
