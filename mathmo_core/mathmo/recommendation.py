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
        # Without the cap, a model whose whole loss is on one instance would be within noise of an exact one.
        cap = best.search.scores.errors.get(rule.by, math.inf)
        noise = min(difference_error(trial.search, best.search, rule.by) or 0.0, cap)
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
    paired: list[float]
    """The lead on each instance, where there is one."""

    @property
    def clear(self) -> bool:
        """Whether a t test or a sign test rejects a tie at the 5% level."""
        wins, losses = sum(lead > 0 for lead in self.paired), sum(lead < 0 for lead in self.paired)
        against = losses if self.lead > 0 else wins
        chance = 2 * sum(math.comb(wins + losses, count) for count in range(against + 1)) / 2 ** (wins + losses)
        freedom = len(self.paired) - 1 if len(self.paired) > 1 else math.inf
        quantile = 1.96 + 2.4 / freedom + 3 / freedom**2 + 5.3 / freedom**4  # Student's, to within 1%
        return chance < 0.05 or abs(self.lead) > quantile * (self.error or 0)

    @property
    def verdict(self) -> str:
        if self.lead == 0:
            return "a tie"
        side, size = "a lead" if self.lead > 0 else "a shortfall", float(f"{abs(self.lead):.3g}")
        if self.error is None:
            return f"{side} of {size:g}"
        noise = "beyond noise" if self.clear else "within noise"
        return f"{side} of {size:g} with a standard error of {float(f'{self.error:.2g}'):g}, which is {noise}"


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
    pairs = zip(*(result.scores.by_instance.get(name, []) for result in (first, second)), strict=False)
    paired = [sign * (other - own) for own, other in pairs]
    return Comparison(rival, name, len(tests) == 2, ours, theirs, sign * (theirs - ours), error, paired)
