"""The family of combinations, whose members are the best trials so far."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mathmo import Family, Program, Trial

from .scoring import root_mean_square

CANDIDATES_A_FAMILY, CONTENDER = 3, 1.6


@dataclass(frozen=True, eq=False)
class Combination(Family):
    """`modules` names, for each family that can be a member, its `fit` in the program."""

    modules: Mapping[str, str] = field(default_factory=dict)

    def program(self, settings: Mapping[str, Any], finished: Sequence[Trial] = ()) -> Program | None:
        trials = self._candidates(finished, 1 if settings.get("choice") == "best" else CANDIDATES_A_FAMILY)
        if len(trials) < 2:
            return None
        errors = np.array([trial.search.scores.kept["errors"] for trial in trials])
        weights = weigh(errors, settings.get("size", 2), settings.get("choice", "best"))
        used = np.flatnonzero(weights.any(axis=1))
        members = [[self.modules[trials[index].program.name], dict(trials[index].program.settings)] for index in used]
        chosen = {"members": members, "weights": weights[used].round(6).tolist()}
        tried = any(all(trial.program.settings.get(name) == chosen[name] for name in chosen) for trial in finished)
        return None if tried or len(used) < 2 else super().program({**settings, **chosen})

    def _candidates(self, finished: Sequence[Trial], most: int) -> list[Trial]:
        """The best of each family, most accurate first, without those that are far behind."""
        ranked = [
            trial for trial in finished if trial.program.origin == "family" and trial.program.name in self.modules
        ]
        ranked.sort(key=lambda trial: trial.scores["rmse"])
        names = [trial.program.name for trial in ranked]
        return [
            trial
            for rank, trial in enumerate(ranked)
            if names[:rank].count(names[rank]) < most
            and (rank < 2 or trial.scores["rmse"] <= CONTENDER * ranked[0].scores["rmse"])
        ]


def weigh(errors: np.ndarray, size: int, choice: str) -> np.ndarray:
    """A weight for each model and series, from errors by model, origin, step and series, best model first.

    Members count equally, since weights that are fitted to a dozen origins do not last.
    """
    weights = np.zeros((len(errors), errors.shape[-1]))
    if choice == "best":
        weights[:size] = 1
    else:
        total = np.zeros(errors.shape[1:])
        for _ in range(min(size, len(errors))):  # each next member is the one that helps the mean most
            losses = root_mean_square(total + errors, (2, 3)).mean(axis=1)
            best = np.where(weights[:, 0], np.inf, losses).argmin()
            weights[best], total = 1, total + errors[best]
    return weights / weights.sum(axis=0)
