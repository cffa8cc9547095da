"""A run in progress: scores programs and records trials. Several threads use it at once."""

import dataclasses
import threading
from collections.abc import Callable
from typing import Any

from mathmo.algorithm.history import History
from mathmo.evaluation import judged, measure
from mathmo.operators.roles import Judge
from mathmo.problem import Problem
from mathmo.program import Program
from mathmo.run import Run
from mathmo.runner.machines import Machines
from mathmo.settings import Settings
from mathmo.store import slug
from mathmo.trial import Evaluation, Trial


@dataclasses.dataclass
class Study:
    run: Run
    problem: Problem
    settings: Settings
    machines: Machines
    judge: Judge
    announce: Callable[[Trial], None]

    def __post_init__(self) -> None:
        self._lock = threading.Lock()
        self._claimed = {trial.program.identity for trial in self.run.trials}
        self._start: float | None = None

    def elapsed(self) -> float:
        """Seconds of search, over all the commands that have worked on this run."""
        self._start = self._start or self.machines.clock() - self.run.elapsed
        return self.machines.clock() - self._start

    def history(self, **outlook: Any) -> History:
        with self._lock:
            trials, claimed = self.run.trials, frozenset(self._claimed)
        return History(self.problem.kind.objectives, trials, bounds=self.settings.bounds, claimed=claimed, **outlook)

    def claim(self, program: Program) -> bool:
        """True once for each model, however many jobs propose it."""
        with self._lock:
            fresh = program.identity not in self._claimed
            self._claimed.add(program.identity)
        return fresh

    def score(self, program: Program, on_timekeeper: bool = False) -> Evaluation:
        with self.machines.slot(self.settings.at_once):
            evaluation = measure(program, self.problem, self.problem.search, self.machines, None, on_timekeeper)
        return judged(evaluation, program, self.problem.kind, self.judge)

    def record(self, program: Program, number: int, evaluation: Evaluation, **details: Any) -> Trial:
        name = slug(program.name if program.origin != "user" else f"user {program.name}")
        with self._lock:
            name, elapsed = (f"{name}-{number}", self.elapsed()) if number else (name, 0.0)
            trial = Trial(name, number, program, evaluation.result, elapsed=elapsed, **details)
            self.run.record(trial, "search", evaluation)
            self._claimed.add(program.identity)
            self.announce(trial)
        return trial

    def retime(self, trial: Trial) -> Trial:
        """Score it again on the timekeeper. If it fails there, its first scores stand."""
        evaluation = self.score(trial.program, on_timekeeper=True)
        with self._lock:
            if evaluation.result.status == "ok":
                trial = dataclasses.replace(self.run.as_stored(trial.id), search=evaluation.result)
                self.run.record(trial, "search", evaluation)
            else:
                self.run.revise([f"{trial.id} failed when it was timed again, so its time is from another machine."])
        return trial

    def test(self, trial_id: str) -> None:
        trial, problem = self.run.as_stored(trial_id), self.problem
        with self.machines.slot(self.settings.at_once):
            evaluation = measure(trial.program, problem, problem.test, self.machines, trial.search.scores, True)
        with self._lock:
            self.run.record(dataclasses.replace(trial, test=evaluation.result), "test", evaluation)
