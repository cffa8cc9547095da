"""A run in progress: scores programs and records trials. Several threads use it at once."""

import dataclasses
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any

from mathmo.algorithm.history import History, Request
from mathmo.evaluation import judged, measure
from mathmo.operators.roles import Judge
from mathmo.problem import Problem
from mathmo.program import Origin, Program
from mathmo.run import Run
from mathmo.runner.runner import Runner
from mathmo.settings import Settings
from mathmo.store import slug
from mathmo.trial import Evaluation, Trial


@dataclasses.dataclass
class Study:
    run: Run
    problem: Problem
    settings: Settings
    runner: Runner
    judge: Judge
    announce: Callable[[Trial], None]

    def __post_init__(self) -> None:
        self._lock = threading.Lock()
        self._cores = threading.Semaphore(self.settings.jobs)
        self._claimed = {trial.program.identity for trial in self.run.trials}
        self._start: float | None = None

    def elapsed(self) -> float:
        """Seconds of search, over all the commands that have worked on this run."""
        self._start = self._start or time.monotonic() - self.run.elapsed
        return time.monotonic() - self._start

    def history(self, pending: Sequence[Request] = (), origin: Origin = "family", number: int = 0) -> History:
        return History(self.problem.kind.objectives, self.run.trials, pending, origin, number, self.settings.bounds)

    def claim(self, program: Program) -> bool:
        """True once for each model, however many jobs propose it."""
        with self._lock:
            fresh = program.identity not in self._claimed
            self._claimed.add(program.identity)
        return fresh

    def score(self, program: Program) -> Evaluation:
        with self._cores:
            evaluation = measure(program, self.problem, self.problem.search, self.runner)
        return judged(evaluation, program, self.problem.kind, self.judge)

    def record(self, program: Program, number: int, evaluation: Evaluation, **details: Any) -> Trial:
        name = slug(program.name if program.origin != "user" else f"user {program.name}")
        with self._lock:
            name, elapsed = (f"{name}-{number}", self.elapsed()) if number else (name, 0.0)
            trial = Trial(name, number, program, evaluation.result, elapsed=elapsed, **details)
            self.run.record(trial, "search", evaluation)
            self.announce(trial)
        return trial

    def test(self, trial_id: str) -> None:
        trial = self.run.as_stored(trial_id)
        evaluation = measure(trial.program, self.problem, self.problem.test, self.runner, trial.search.scores)
        with self._lock:
            self.run.record(dataclasses.replace(trial, test=evaluation.result), "test", evaluation)
