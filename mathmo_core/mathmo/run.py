"""A run, as read from its folder. The front and the recommendation are derived, and nothing is executed."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from mathmo import pareto
from mathmo.errors import InputError, unknown
from mathmo.objective import Objective
from mathmo.store import Split, Store
from mathmo.trial import Trial

if TYPE_CHECKING:
    import pandas as pd


def open_run(folder: str | Path) -> Run:
    """Read a run, which may still be going on."""
    return Run(Store(folder))


class Run:
    def __init__(self, store: Store) -> None:
        self.store, self.folder, self.header = store, store.folder, store.header()
        self.problem, self.objectives = self.header.problem, self.header.problem.objectives
        self.trials, self._damaged = store.trials()

    def __repr__(self) -> str:
        return (
            f"<Run of {self.problem.name} in {self.folder}: {len(self.trials)} trials, {len(self.front)} on the front>"
        )

    def __getitem__(self, trial_id: str) -> Trial:
        for trial in self.trials:
            if trial.id == trial_id:
                return trial
        raise unknown("model", trial_id, (trial.id for trial in [*self.front, *self.trials]))

    @property
    def iterations(self) -> int:
        return sum(trial.program.origin in ("family", "llm") for trial in self.trials)

    @property
    def elapsed(self) -> float:
        return max((trial.elapsed for trial in self.trials), default=0.0)

    @property
    def baselines(self) -> list[Trial]:
        return [trial for trial in self.trials if trial.program.origin == "baseline"]

    @property
    def front(self) -> list[Trial]:
        """The non-dominated trials, from the best on the first objective. Of exact ties, the earliest stands."""
        working = [trial for trial in self.trials if trial.ok]
        costs = pareto.costs(self.objectives, [trial.scores for trial in working])
        distinct, earliest = np.unique(costs, axis=0, return_index=True)
        return [working[index] for index in earliest[pareto.non_dominated(distinct)]]

    @property
    def recommended(self) -> Trial | None:
        """The pick of the kind's rule, from search scores alone."""
        rule, front = self.problem.rule, self.front
        if not front:
            return None
        best = min(front, key=lambda trial: self._cost(trial, rule.by))
        slack = rule.margin * abs(self._cost(best, rule.by)) + rule.standard_errors * best.search.scores.errors.get(
            rule.by, 0
        )
        close = [trial for trial in front if self._cost(trial, rule.by) <= self._cost(best, rule.by) + slack]
        return min(close, key=lambda trial: self._cost(trial, rule.then or rule.by))

    def _cost(self, trial: Trial, name: str) -> float:
        """A score with smaller as better. A measure that is no objective is taken to be a loss."""
        return (trial.measures | trial.scores)[name] * next(
            (each.sign for each in self.objectives if each.name == name), 1
        )

    def optima(self, split: Split) -> list[float] | None:
        """The best possible first objective on each instance, if all are known or have been proved."""
        first: Objective = self.objectives[0]
        results = [getattr(trial, split) for trial in self.trials]
        results = [result for result in results if result and first.name in result.by_instance]
        optima = []
        for index, instance in enumerate(getattr(self.problem, split)):
            if instance.optimum is not None:
                optima.append(instance.optimum)
            elif any(result.proved[index] for result in results):
                # Solvers prove to a tolerance, so another trial may be better in the last digits.
                optima.append(
                    first.sign * min(first.sign * result.by_instance[first.name][index] for result in results)
                )
            else:
                return None
        return optima if optima and 0 not in optima else None

    def gaps(self, split: Split = "search") -> dict[str, float]:
        """By trial id, the mean share by which it misses the optimum. Empty where the optima are not known."""
        first, optima = self.objectives[0], self.optima(split)
        results = {trial.id: getattr(trial, split) for trial in self.trials}
        return {
            name: float(np.mean(first.sign * np.subtract(result.by_instance[first.name], optima) / np.abs(optima)))
            for name, result in results.items()
            if optima and result and first.name in result.by_instance
        }

    @property
    def warnings(self) -> list[str]:
        failed_tests = [(trial.id, trial.test) for trial in self.trials if trial.test and trial.test.status != "ok"]
        return [
            *self.header.warnings,
            *(["The run has not finished, so its front may change."] if not self.header.finished else []),
            *(f"{name} failed the sealed test ({test.status}): {test.error}" for name, test in failed_tests),
            *(f"{file} is damaged and is left out." for file in self._damaged),
        ]

    def as_json(self) -> dict[str, Any]:
        """What `mathmo show --json` prints."""
        front = [trial.id for trial in self.front]
        gaps, test_gaps, recommended = self.gaps("search"), self.gaps("test"), self.recommended
        return {
            "problem": self.problem.name,
            "folder": str(self.folder),
            "finished": self.header.finished,
            "objectives": {objective.name: objective.direction for objective in self.objectives},
            "recommended": recommended and recommended.id,
            "front": front,
            "warnings": self.warnings,
            "trials": [
                trial.as_json(trial.id in front) | {"gap": gaps.get(trial.id), "test_gap": test_gaps.get(trial.id)}
                for trial in self.trials
            ],
        }

    def model(self, trial_id: str | None = None) -> Trial:
        """The working trial with this id, or the recommended one."""
        trial = self.recommended if trial_id is None else self[trial_id]
        if trial is None:
            raise InputError(f"{self.folder} holds no working model.")
        if not trial.ok:
            raise InputError(f"{trial.id} failed ({trial.status}): {trial.search.error}")
        return trial

    def outputs(self, trial_id: str, split: Split = "search") -> list[Any]:
        """What a model returned for each instance."""
        return [each["output"] for each in self.store.outputs(self.model(trial_id), split)]

    def export(self, model: str | None = None) -> str:
        """A model as Python source that runs without mathmo."""
        from mathmo.use import export

        return export(self, self.model(model))

    def apply(self, file: Any, model: str | None = None, **settings: Any) -> pd.DataFrame:
        """Solve a file or DataFrame. For an instance of this run, that is the best solution that any model found."""
        from mathmo.use import apply

        return apply(self, file, model, **settings)

    def record(self, trial: Trial, split: Split, outputs: list[dict[str, Any]]) -> None:
        self.store.save(trial, split, outputs)
        others = (other for other in self.trials if other.id != trial.id)
        self.trials = sorted([*others, trial], key=lambda each: (each.number, each.id))

    def revise(self, warnings: Iterable[str] = (), **changes: Any) -> None:
        kept = list(dict.fromkeys([*self.header.warnings, *warnings]))
        self.header = dataclasses.replace(self.header, warnings=kept, **changes)
        self.store.save_header(self.header)
