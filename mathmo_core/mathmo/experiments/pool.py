"""One problem's runs on one scale, so that their hypervolumes can be compared."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from mathmo import pareto
from mathmo.experiments.plan import BASELINES, Plan
from mathmo.run import Run, open_run
from mathmo.trial import Trial


class Pool:
    """Baselines are kept apart: they neither stretch the scale nor add to a hypervolume."""

    def __init__(self, folder: Path, plan: Plan) -> None:
        self.folder, self.name, self.iterations = folder, folder.name, plan.iterations
        self.standard = open_run(folder / BASELINES)
        self.objectives = self.standard.objectives
        self.runs = {
            name: [open_run(folder / f"{name}-{seed}") for seed in range(plan.seeds)] for name in plan.strategies
        }
        every = [(run, trial) for runs in self.runs.values() for run in runs for trial in self.working(run)]
        self.models = list({trial.program.identity: (run, trial) for run, trial in every}.values())
        self.trials = [trial for _, trial in every]
        self.scale = pareto.Scale(self.objectives, [trial.scores for trial in self.trials])
        self.best = self.hypervolume(self.trials)

    def working(self, run: Run) -> list[Trial]:
        return [trial for trial in run.trials[: self.iterations] if trial.ok]

    def hypervolume(self, trials: Sequence[Trial]) -> float:
        """As a share of the whole box."""
        points = self.scale.to_unit([trial.scores for trial in trials if trial.ok])
        return pareto.hypervolume(points) / pareto.REFERENCE ** len(self.objectives)

    @cached_property
    def growth(self) -> dict[str, np.ndarray]:
        """By strategy: the hypervolume for each seed after 0, 1, ... evaluations."""
        counts = range(self.iterations + 1)
        return {
            name: np.array([[self.hypervolume(run.trials[:count]) for count in counts] for run in runs])
            for name, runs in self.runs.items()
        }

    @cached_property
    def seconds(self) -> dict[str, np.ndarray]:
        """When those evaluations ended. A run whose families ran out early stays as it was."""

        def ends(run: Run) -> np.ndarray:
            times = [0.0, *(trial.elapsed for trial in run.trials[: self.iterations])]
            return np.pad(times, (0, self.iterations + 1 - len(times)), "edge")

        return {name: np.array(list(map(ends, runs))) for name, runs in self.runs.items()}

    def regrets(self, strategy: str) -> np.ndarray:
        """The hypervolume that each seed is short of the front of all runs."""
        return np.maximum(self.best - self.growth[strategy][:, -1], 0)

    def seconds_to(self, strategy: str, targets: np.ndarray) -> np.ndarray:
        """For each seed, until it has its target hypervolume. Infinite if it never does."""
        reached = self.growth[strategy] >= targets[:, None] - 1e-12
        return np.where(reached, self.seconds[strategy], np.inf).min(axis=1)
