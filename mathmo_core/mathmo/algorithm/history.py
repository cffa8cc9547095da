"""What the search knows when it makes a choice: the paper's S, which holds no baseline and no test score."""

import dataclasses
from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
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
    claimed: Set[str] = frozenset()
    """The identities of programs that are being evaluated, or were."""
    expected: Sequence[Mapping[str, float]] = ()
    """The surrogate's scores for the trials in flight."""
    left: float = np.inf
    """How many more iterations can be counted on."""

    def __post_init__(self) -> None:
        own = (trial for trial in self.trials if trial.program.origin != "baseline")
        self.trials = [dataclasses.replace(trial, test=None) if trial.test else trial for trial in own]
        self.succeeded = [trial for trial in self.trials if trial.ok]
        self.claimed = self.claimed or {trial.program.identity for trial in self.trials}
        self._by_framework, self._by_family = defaultdict[str, list[Trial]](list), defaultdict[str, list[Trial]](list)
        for trial in self.trials:
            self._by_framework[trial.program.framework].append(trial)
            if trial.program.origin == "family":
                self._by_family[trial.program.name].append(trial)

    @cached_property
    def scale(self) -> pareto.Scale:
        return pareto.Scale(self.objectives, [trial.scores for trial in self.succeeded])

    @cached_property
    def limits(self) -> np.ndarray:
        """The user's bounds on the unit scale."""
        point = self.scale.to_unit([{each.name: self.bounds.get(each.name, 1) for each in self.objectives}])[0]
        return np.where([each.name in self.bounds for each in self.objectives] & (point < 1), point, np.inf)

    @cached_property
    def leaders(self) -> list[Trial]:
        return self.best_of(self.succeeded)

    @cached_property
    def front(self) -> np.ndarray:
        """As if the trials in flight had done as expected, so that parallel jobs fill different gaps."""
        points = np.vstack([self.points(self.leaders), self.scale.to_unit(self.expected)])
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
        return pareto.front(self.objectives, trials)

    def within(self, framework: Framework | None) -> list[Trial]:
        return list(self.trials) if framework is None else self._by_framework[framework.name]

    def members(self, family: str) -> list[Trial]:
        return self._by_family[family]

    def pulls(self, framework: Framework | None) -> list[Trial]:
        """This proposer's own trials in a framework."""
        return [trial for trial in self.within(framework) if trial.program.origin == self.origin]
