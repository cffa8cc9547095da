"""What the search knows when it makes a choice: the paper's S, which holds no baseline and no test score."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from mathmo import pareto
from mathmo.objective import Objective
from mathmo.program import Framework, Origin
from mathmo.trial import Trial

Operation = Literal["sample", "differ", "cross", "restructure", "tune", "improve"]
"""A model from nothing, one unlike the parents, one that joins them, the parent with another structure or other
parameters, or a step beyond the parents, which come worst first."""


@dataclass(frozen=True)
class Request:
    """What a strategy asks of a proposer. Whatever it leaves open, the proposer chooses."""

    framework: Framework | None = None
    parents: Sequence[Trial] = ()
    operation: Operation | None = None
    screened: bool = True


@dataclass
class History:
    """A snapshot for iteration `number` of the proposer `origin`, which works on it while other iterations finish."""

    objectives: Sequence[Objective]
    trials: Sequence[Trial]
    pending: Sequence[Request] = ()
    origin: Origin = "family"
    number: int = 0
    bounds: Mapping[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        own = (trial for trial in self.trials if trial.program.origin != "baseline")
        self.trials = [dataclasses.replace(trial, test=None) if trial.test else trial for trial in own]
        self.succeeded = [trial for trial in self.trials if trial.ok]

    @cached_property
    def scale(self) -> pareto.Scale:
        return pareto.Scale(self.objectives, [trial.scores for trial in self.succeeded])

    @cached_property
    def limits(self) -> np.ndarray:
        """The user's bounds on the unit scale."""
        point = self.scale.to_unit([{each.name: self.bounds.get(each.name, 1) for each in self.objectives}])[0]
        return np.where([each.name in self.bounds for each in self.objectives] & (point < 1), point, np.inf)

    @cached_property
    def front(self) -> np.ndarray:
        points = self.points(self.best_of(self.succeeded))
        return points[(points <= self.limits).all(axis=1)]

    def points(self, trials: Sequence[Trial]) -> np.ndarray:
        """On the unit scale. A failure lies at the reference point, so it counts against whatever produced it."""
        points = np.full((len(trials), len(self.objectives)), pareto.REFERENCE)
        points[[trial.ok for trial in trials]] = self.scale.to_unit([trial.scores for trial in trials if trial.ok])
        return points

    def rewards(self, trials: Sequence[Trial]) -> np.ndarray:
        """Larger is better. A trial that breaks a bound earns no more than a failure."""
        points = self.points(trials)
        return 1 - np.where((points <= self.limits).all(axis=1, keepdims=True), points, pareto.REFERENCE)

    def best_of(self, trials: Sequence[Trial]) -> list[Trial]:
        """The non-dominated among `trials`, in order along the first objective."""
        succeeded = [trial for trial in trials if trial.ok]
        costs = pareto.costs(self.objectives, [trial.scores for trial in succeeded])
        best = pareto.non_dominated(costs)
        return [succeeded[index] for index in np.argsort(costs[:, 0], kind="stable") if best[index]]

    def within(self, framework: Framework | None) -> list[Trial]:
        return [trial for trial in self.trials if framework is None or trial.program.framework == framework.name]

    def pulls(self, framework: Framework | None) -> list[Trial]:
        """This proposer's own trials in a framework."""
        return [trial for trial in self.within(framework) if trial.program.origin == self.origin]
