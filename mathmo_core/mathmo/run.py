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
from mathmo.operators.judge import blend
from mathmo.recommendation import Comparison, compare, excess, pick
from mathmo.store import Split, Store
from mathmo.trial import Evaluation, Trial
from mathmo.usage import Usage

if TYPE_CHECKING:
    import pandas as pd

    from mathmo.report.figure import Figure


def open_run(folder: str | Path) -> Run:
    """Read a run, which may still be going on."""
    return Run(Store(folder))


class Run:
    trials: list[Trial]
    """In the order that they finished."""
    front: list[Trial]
    """The non-dominated trials, from the best on the first objective."""

    def __init__(self, store: Store) -> None:
        self.store, self.folder, self.header = store, store.folder, store.header()
        self.problem, self.objectives = self.header.problem, self.header.problem.objectives
        stored, self.damaged = store.trials({objective.name for objective in self.objectives})
        self._stored = {trial.id: trial for trial in stored}
        self._subjective = next((objective.name for objective in self.objectives if objective.criterion), "")
        self._derive()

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
        """The trials that count against `--iterations`: the LLM's where there is one, or else the families'."""
        origin = "llm" if self.header.settings.llm else "family"
        return sum(trial.program.origin == origin for trial in self.trials)

    @property
    def elapsed(self) -> float:
        return self.trials[-1].elapsed if self.trials else 0.0

    @property
    def baselines(self) -> list[Trial]:
        return [trial for trial in self.trials if trial.program.origin == "baseline"]

    @property
    def recommended(self) -> Trial | None:
        """The front member that the kind's rule picks, from search scores alone."""
        front = self.front
        return pick(self.problem.rule, front, self.objectives, self.header.settings.bounds) if front else None

    @property
    def picks(self) -> dict[str, Trial]:
        """The other models that the kind points out, by what it calls them."""
        picks = {}
        for name, rule in self.problem.also.items():
            if able := [trial for trial in self.trials if rule.by in trial.search.scores.everything]:
                picks[name] = pick(rule, able, self.objectives, self.header.settings.bounds)
        return picks

    @property
    def comparison(self) -> Comparison | None:
        """The recommended model against the best baseline."""
        best, name = self.recommended, self.problem.rule.by
        name = name if best and name in (best.test or best.search).scores.everything else self.objectives[0].name
        return compare(best, self.baselines, name, self.objectives) if best else None

    @property
    def usage(self) -> Usage:
        return Usage.of(self.store.exchanges())

    @property
    def operators(self) -> dict[str, str]:
        """Who filled each role. The families' trials are always screened by the built-in surrogate."""
        settings = self.header.settings
        llm = settings.llm and f"LLM {settings.llm}"
        both = " and ".join(filter(None, ["built-in" * settings.families, llm]))
        judged = {"judge": llm or "built-in"} if any(objective.criterion for objective in self.objectives) else {}
        return {"proposer": both, "surrogate": both if settings.estimates else "built-in", **judged}

    def surrogate_errors(self, origin: str) -> dict[str, float]:
        """For each objective, the NRMSE of the predictions for trials of this origin (equation 8)."""
        scored = [trial for trial in self.trials if trial.ok and trial.predicted and trial.program.origin == origin]
        errors = {}
        for objective in self.objectives if len(scored) > 1 else ():
            pairs = np.array([[(each.predicted or {})[objective.name], each.scores[objective.name]] for each in scored])
            predicted, real = np.log(np.maximum(pairs.T, 1e-12)) if objective.scale == "log" else pairs.T
            if np.ptp(real):
                errors[objective.name] = float(np.sqrt(np.mean((predicted - real) ** 2)) / np.ptp(real))
        return errors

    def optima(self, split: Split) -> list[float] | None:
        """The best possible first objective on each instance, if all are known or have been proved."""
        first: Objective = self.objectives[0]
        results = [getattr(trial, split) for trial in self.trials]
        results = [result for result in results if result and first.name in result.scores.by_instance]
        optima = []
        for index, instance in enumerate(getattr(self.problem, split)):
            if instance.optimum is not None:
                optima.append(instance.optimum)
            elif any(result.proved[index] for result in results):
                # Solvers prove to a tolerance, so another trial may be better in the last digits.
                optima.append(
                    first.sign * min(first.sign * result.scores.by_instance[first.name][index] for result in results)
                )
            else:
                return None
        return optima if optima and 0 not in optima else None

    def gaps(self, split: Split = "search") -> dict[str, float]:
        """By trial id, the mean share by which it misses the optimum. Empty where the optima are not known."""
        first, optima = self.objectives[0], self.optima(split)
        results = {trial.id: getattr(trial, split) for trial in self.trials}
        return {
            name: float(
                np.mean(first.sign * np.subtract(result.scores.by_instance[first.name], optima) / np.abs(optima))
            )
            for name, result in results.items()
            if optima and result and first.name in result.scores.by_instance
        }

    @property
    def warnings(self) -> list[str]:
        failed_tests = [(trial.id, trial.test) for trial in self.trials if trial.test and trial.test.status != "ok"]
        best = self.recommended
        broken = best and excess(best, self.objectives, self.header.settings.bounds)
        return [
            *self.header.warnings,
            *(["No model keeps within the bounds, so the nearest is recommended."] if broken else []),
            *(["The run has not finished, so its front may change."] if not self.header.finished else []),
            *(f"{name} failed the sealed test ({test.status}): {test.cause}." for name, test in failed_tests),
            *(f"{file} is damaged and is left out." for file in self.damaged),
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
            "notes": self.problem.notes,
            "picks": {name: trial.id for name, trial in self.picks.items()},
            "operators": self.operators,
            "surrogate_nrmse": {origin: self.surrogate_errors(origin) for origin in ("family", "llm")},
            "usage": dataclasses.asdict(self.usage) if self.header.settings.llm else None,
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
        return self.store.outputs(self.model(trial_id), split)[0]

    def export(self, model: str | None = None) -> str:
        """A model as Python source that runs without mathmo."""
        from mathmo.use import export

        return export(self, self.model(model))

    def apply(self, file: Any, model: str | None = None, **settings: Any) -> pd.DataFrame:
        """Solve a file or DataFrame. For an instance of this run, that is the best solution that any model found."""
        from mathmo.use import apply

        return apply(self, file, model, **settings)

    def report(self) -> Path:
        """Write `report.html` in the run's folder anew."""
        return self.store.save_report(self.to_html())

    def to_html(self) -> str:
        from mathmo.report.page import render

        return render(self)

    def to_frame(self, front: bool = False) -> pd.DataFrame:
        """A row for each trial, or for each member of the front."""
        from mathmo.report.frames import frame

        return frame(self, self.front if front else self.trials)

    def to_latex(self) -> str:
        from mathmo.report.frames import latex

        return latex(self)

    def _repr_html_(self) -> str:
        from mathmo.report.frames import formatted

        return formatted(self).to_html(index=False, classes="tex2jax_ignore mathjax_ignore")

    def plot(self, what: str = "front", x: str | None = None, y: str | None = None) -> Figure:
        """The "front" or "test" on two objectives, a chart of the search by name, or a model's picture by id."""
        from mathmo.report.plots import plot

        return plot(self, what, x, y)

    def prefer(self, better: str, worse: str) -> None:
        """Record that you find one model better than another on the subjective criterion."""
        if not self._subjective:
            raise InputError(f"{self.problem.name} has no subjective objective, so there is nothing to prefer on.")
        if self.model(better).id == self.model(worse).id:
            raise InputError("Name two different models.")
        with self.store.writing():
            self.header = self.store.header()
            others = [pair for pair in self.header.preferences if {*pair} != {better, worse}]  # a change of mind
            self.revise(preferences=[*others, (better, worse)])
            self._derive()
            self.report()

    def as_stored(self, trial_id: str) -> Trial:
        """With the judge's own subjective score."""
        return self._stored[trial_id]

    def record(self, trial: Trial, split: Split, evaluation: Evaluation) -> None:
        self.store.save(trial, split, evaluation)
        newest = trial.id not in self._stored and (not self.trials or trial.elapsed > self.trials[-1].elapsed)
        self._stored[trial.id] = trial
        if newest:  # so that a trial costs no more late in a long run
            self.trials, self.front = [*self.trials, trial], pareto.front(self.objectives, [*self.front, trial])
        else:
            self._derive()

    def _derive(self) -> None:
        """Blend the user's preferences into the subjective scores, and find the front."""
        trials, name = dict(self._stored), self._subjective
        judged = {trial.id: trial.scores[name] for trial in trials.values() if name in trial.scores}
        if choices := [pair for pair in self.header.preferences if judged.keys() >= {*pair}]:
            for trial_id, value in blend(judged, choices).items():
                trials[trial_id] = trials[trial_id].with_score(name, value)
        self.trials = sorted(trials.values(), key=lambda trial: (trial.elapsed, trial.id))
        self.front = pareto.front(self.objectives, self.trials)

    def revise(self, warnings: Iterable[str] = (), **changes: Any) -> None:
        kept = list(dict.fromkeys([*self.header.warnings, *warnings]))
        self.header = dataclasses.replace(self.header, warnings=kept, **changes)
        self.store.save_header(self.header)
