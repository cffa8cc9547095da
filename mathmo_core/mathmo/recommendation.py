"""Picking models by a kind's rules, and comparing two models with the noise in mind."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from mathmo.objective import Objective, Rule
from mathmo.trial import Result, Trial


def sign_of(name: str, objectives: Sequence[Objective]) -> int:
    """1 if smaller is better. A measure that is no objective is taken to be a loss."""
    return next((objective.sign for objective in objectives if objective.name == name), 1)


def excess(trial: Trial, objectives: Sequence[Objective], bounds: Mapping[str, float]) -> float:
    """By what share the trial breaks the bound that it breaks most, or 0."""
    shares = (sign_of(name, objectives) * (trial.scores[name] - at) / (abs(at) or 1) for name, at in bounds.items())
    return max([0.0, *shares])


def pick(rule: Rule, trials: Sequence[Trial], objectives: Sequence[Objective], bounds: Mapping[str, float]) -> Trial:
    """Among the trials within the bounds, or else the nearest to them. It reads search scores alone."""

    def cost(trial: Trial, name: str) -> float:
        value = trial.search.scores.everything.get(name)
        return math.inf if value is None else sign_of(name, objectives) * value

    least = min(excess(trial, objectives, bounds) for trial in trials)
    trials = [trial for trial in trials if excess(trial, objectives, bounds) == least]
    best = min(trials, key=lambda trial: cost(trial, rule.by))

    def close(trial: Trial) -> bool:
        noise = difference_error(trial.search, best.search, rule.by) or 0.0
        slack = rule.margin * abs(cost(best, rule.by)) + rule.standard_errors * noise
        return trial is best or cost(trial, rule.by) <= cost(best, rule.by) + slack

    return min(filter(close, trials), key=lambda trial: (cost(trial, rule.then or rule.by), cost(trial, rule.by)))


def difference_error(first: Result, second: Result, name: str) -> float | None:
    """The standard error of the difference in a score: paired where there is a value for each instance."""
    ones, others = (result.scores.by_instance.get(name, []) for result in (first, second))
    if len(ones) == len(others) > 1:
        return float(np.std(np.subtract(ones, others), ddof=1) / len(ones) ** 0.5)
    if name in first.scores.errors and name in second.scores.errors:
        return math.hypot(first.scores.errors[name], second.scores.errors[name])
    return None


@dataclass(frozen=True)
class Comparison:
    """A model against the best baseline on one score."""

    baseline: Trial
    name: str
    sealed: bool
    ours: float
    theirs: float
    lead: float
    """Positive if the model is better."""
    error: float | None

    @property
    def verdict(self) -> str:
        if self.lead == 0:
            return "a tie"
        side = "a lead" if self.lead > 0 else "a shortfall"
        if self.error is None:
            return f"{side} of {abs(self.lead):.3g}"
        noise = "within noise" if abs(self.lead) <= 2 * self.error else "beyond noise"
        return f"{side} of {abs(self.lead):.3g} with a standard error of {self.error:.2g}, which is {noise}"


def compare(trial: Trial, baselines: Sequence[Trial], name: str, objectives: Sequence[Objective]) -> Comparison | None:
    """Against the baseline that did best in the search, on the sealed test if both have taken it."""
    rivals = [each for each in baselines if each.id != trial.id and name in each.search.scores.everything]
    if not rivals or name not in trial.search.scores.everything:
        return None
    sign = sign_of(name, objectives)
    rival = min(rivals, key=lambda each: sign * each.search.scores.everything[name])
    tests = [each.test for each in (trial, rival) if each.test and name in each.test.scores.everything]
    first, second = tests if len(tests) == 2 else (trial.search, rival.search)
    ours, theirs = first.scores.everything[name], second.scores.everything[name]
    error = difference_error(first, second, name)
    return Comparison(rival, name, len(tests) == 2, ours, theirs, sign * (theirs - ours), error)
