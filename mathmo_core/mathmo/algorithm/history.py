"""What the search knows when it makes a choice: the paper's S, which holds no baseline and no test score."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from mathmo import pareto
from mathmo.objective import Objective
from mathmo.program import Framework
from mathmo.trial import Trial


@dataclass(frozen=True)
class Request:
    """What a strategy asks of a proposer. Whatever it leaves open, the proposer chooses."""

    framework: Framework | None = None
    parents: Sequence[Trial] = ()
    operation: Literal["sample", "mutate", "cross"] | None = None
    screened: bool = True


class History:
    """A snapshot, so that an iteration can work on it while others finish."""

    def __init__(self, objectives: Sequence[Objective], trials: Sequence[Trial], pending: Sequence[Request] = ()):
        self.objectives, self.pending = objectives, pending
        self.trials = [
            dataclasses.replace(trial, test=None) if trial.test else trial
            for trial in trials
            if trial.program.origin != "baseline"
        ]
        self.succeeded = [trial for trial in self.trials if trial.ok]

    @cached_property
    def scale(self) -> pareto.Scale:
        return pareto.Scale(self.objectives, [trial.scores for trial in self.succeeded])

    @cached_property
    def front(self) -> np.ndarray:
        return self.points(self.best_of(self.succeeded))

    def points(self, trials: Sequence[Trial]) -> np.ndarray:
        """On the unit scale. A failure lies at the reference point, so it counts against whatever produced it."""
        points = np.full((len(trials), len(self.objectives)), pareto.REFERENCE)
        points[[trial.ok for trial in trials]] = self.scale.to_unit([trial.scores for trial in trials if trial.ok])
        return points

    def best_of(self, trials: Sequence[Trial]) -> list[Trial]:
        """The non-dominated among `trials`, in order along the first objective."""
        succeeded = [trial for trial in trials if trial.ok]
        costs = pareto.costs(self.objectives, [trial.scores for trial in succeeded])
        best = pareto.non_dominated(costs)
        return [succeeded[index] for index in np.argsort(costs[:, 0], kind="stable") if best[index]]

    def within(self, framework: Framework | None) -> list[Trial]:
        return [trial for trial in self.trials if framework is None or trial.program.framework == framework.name]
