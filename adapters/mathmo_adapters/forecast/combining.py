"""The family of combinations, whose members are the best trials so far."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from mathmo import Family, Program, Trial

CONTENDER = 1.5
"""A member's error is at most this multiple of the best one's."""


@dataclass(frozen=True, eq=False)
class Combination(Family):
    """`modules` names, for each family that can be a member, its `fit` in the program.

    Members are simply the most accurate and count equally. Weights or teams fitted to so few origins do not last.
    """

    modules: Mapping[str, str] = field(default_factory=dict)

    def program(self, settings: Mapping[str, Any], finished: Sequence[Trial] = ()) -> Program | None:
        trials = self._contenders(finished, settings.get("per_family", 1))[: settings.get("size", 2)]
        members = [[self.modules[trial.program.name], dict(trial.program.settings)] for trial in trials]
        if len(members) < 2 or any(trial.program.settings.get("members") == members for trial in finished):
            return None
        return super().program({**settings, "members": members})

    def _contenders(self, finished: Sequence[Trial], per_family: int) -> list[Trial]:
        """Most accurate first. Settings that made no difference to the score give one model, not two."""
        own = [trial for trial in finished if trial.program.origin == "family" and trial.program.name in self.modules]
        ranked = sorted({round(trial.scores["rmse"], 9): trial for trial in own}.items())
        names = [trial.program.name for _, trial in ranked]
        return [
            trial
            for rank, (error, trial) in enumerate(ranked)
            if names[:rank].count(names[rank]) < per_family and (rank < 2 or error <= CONTENDER * ranked[0][0])
        ]
