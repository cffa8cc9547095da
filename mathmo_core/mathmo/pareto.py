"""Pareto maths. Points are rows, and smaller is better in every column."""

from collections.abc import Mapping, Sequence
from operator import itemgetter

import moocore
import numpy as np

from mathmo.objective import Objective
from mathmo.trial import Trial

REFERENCE = 1.1
SMALLEST_GAP = 2e-4
"""On the gap scale, shortfalls well below this share of the best value count as none."""


def costs(objectives: Sequence[Objective], scores: Sequence[Mapping[str, float]]) -> np.ndarray:
    """Scores in natural units as points."""
    columns = [each.sign * np.fromiter(map(itemgetter(each.name), scores), float, len(scores)) for each in objectives]
    return np.column_stack(columns)


def non_dominated(points: np.ndarray) -> np.ndarray:
    """Which points no other is as good as in every column and better than in one."""
    return moocore.is_nondominated(points, keep_weakly=True) if len(points) else np.ones(0, dtype=bool)


def front(objectives: Sequence[Objective], trials: Sequence[Trial]) -> list[Trial]:
    """The non-dominated among `trials`, from the best on the first objective. Of exact ties, the earliest stands."""
    working = [trial for trial in trials if trial.ok]
    points = costs(objectives, [trial.scores for trial in working])
    best = np.flatnonzero(non_dominated(points))
    earliest = {tuple(points[index].tolist()): working[index] for index in best[::-1]}
    return [earliest[point] for point in sorted(earliest)]


def hypervolume(points: np.ndarray) -> float:
    """Equation 5, for points on the unit scale."""
    return float(moocore.hypervolume(points, ref=REFERENCE)) if len(points) else 0.0


def improvements(points: np.ndarray, front: np.ndarray) -> np.ndarray:
    """The hypervolume that each point alone would add to `front`."""
    gains, escaping = np.zeros(len(points)), np.all(np.any(points[:, None] < front, axis=2), axis=1)
    for index in np.flatnonzero(escaping & (points < REFERENCE).all(axis=1)):
        gains[index] = np.prod(REFERENCE - points[index]) - hypervolume(np.maximum(front, points[index]))
    return gains


def shortfall(point: np.ndarray, front: np.ndarray) -> float:
    """How far `point` must improve in every column to escape domination. Negative if it already has."""
    return float((point - front).min(axis=1).max(initial=-np.inf))


class Scale:
    """Maps scores to the unit scale, where 0 is the best seen and 1 the worst that is no outlier."""

    def __init__(self, objectives: Sequence[Objective], scores: Sequence[Mapping[str, float]]) -> None:
        self.objectives = objectives
        self._signs = np.array([objective.sign for objective in objectives])
        self._log = np.array([objective.scale == "log" for objective in objectives])
        self._gap = np.array([objective.scale == "gap" for objective in objectives])
        seen = costs(objectives, scores) if scores else np.ones((1, len(objectives)))
        self._best = seen.min(axis=0)
        self._step = SMALLEST_GAP * np.where(self._best == 0, 1, abs(self._best))
        warped = self._warp(seen)
        self._low = warped.min(axis=0)
        width = np.array([fence(column) for column in warped.T]) - self._low
        self._width = np.where(width > 0, width, 1)

    def to_unit(self, scores: Sequence[Mapping[str, float]]) -> np.ndarray:
        return np.minimum((self._warp(costs(self.objectives, scores)) - self._low) / self._width, 1)

    def from_unit(self, point: np.ndarray) -> dict[str, float]:
        warped = point * self._width + self._low
        with np.errstate(over="ignore"):
            by_ratio, by_gap = self._signs * np.exp(self._signs * warped), self._best + self._step * np.expm1(warped)
        values = self._signs * np.select([self._log, self._gap], [by_ratio, by_gap], warped)
        return {objective.name: float(value) for objective, value in zip(self.objectives, values, strict=True)}

    def _warp(self, points: np.ndarray) -> np.ndarray:
        by_ratio = self._signs * np.log(np.maximum(self._signs * points, 1e-12))
        by_gap = np.log1p(np.maximum((points - self._best) / self._step, -0.5))
        return np.where(self._log, by_ratio, np.where(self._gap, by_gap, points))


def fence(values: np.ndarray, reach: float = 1.5) -> float:
    """The largest value within Tukey's fence, so that one wild trial cannot squash the scale."""
    distinct = np.unique(values)
    lower, upper = np.quantile(distinct, [0.25, 0.75], method="lower")
    return distinct[distinct <= upper + reach * (upper - lower)][-1] if upper > lower else distinct[-1]
