"""A run in progress: its budget, its operators, and the recording of its trials."""

import dataclasses
import threading
import time
from collections.abc import Callable, Sequence

import numpy as np

from mathmo.algorithm.history import History, Request
from mathmo.algorithm.strategies import STRATEGIES
from mathmo.evaluation import measure
from mathmo.operators.roles import Proposer, Surrogate
from mathmo.problem import Problem
from mathmo.program import Framework, Program
from mathmo.run import Run
from mathmo.runner.runner import Runner
from mathmo.settings import Settings
from mathmo.store import slug
from mathmo.trial import Trial

FAILURES_IN_A_ROW = 5
GRACE_SHARE, GRACE_SECONDS = 0.25, 10.0


class Study:
    def __init__(
        self,
        run: Run,
        problem: Problem,
        settings: Settings,
        runner: Runner,
        proposer: Proposer,
        surrogate: Surrogate,
        announce: Callable[[Trial], None],
    ) -> None:
        self.run, self.problem, self.settings, self.runner = run, problem, settings, runner
        self.proposer, self.surrogate, self.strategy = proposer, surrogate, STRATEGIES[settings.strategy]
        self._announce = announce
        self._lock = threading.Lock()
        self._claimed = {trial.program.identity for trial in run.trials}
        self._retired: set[Framework | None] = set()
        self._number = max((trial.number for trial in run.trials), default=0)
        self._begun = run.iterations
        self._start: float | None = None

    def elapsed(self) -> float:
        """Seconds of search, over all the commands that have worked on this run."""
        self._start = self._start or time.monotonic() - self.run.elapsed
        return time.monotonic() - self._start

    def has_room(self, pending: int) -> bool:
        iterations, seconds = self.settings.iterations, self.settings.time
        in_time = self.elapsed() < (seconds or np.inf)
        return in_time and pending < self.settings.jobs and (iterations is None or self._begun < iterations)

    def seconds_until_cut(self) -> float | None:
        """When the time is up, trials in flight get a little longer, or all they need if no model works yet."""
        if self.settings.time is None or not self.history().succeeded:
            return None
        return self.settings.time + max(GRACE_SECONDS, GRACE_SHARE * self.settings.time) - self.elapsed()

    def next_iteration(self) -> tuple[int, np.random.Generator]:
        self._number += 1
        self._begun += 1
        return self._number, np.random.default_rng([self.settings.seed, self._number])

    def history(self, pending: Sequence[Request] = ()) -> History:
        return History(self.problem.kind.objectives, self.run.trials, pending)

    def frameworks(self) -> list[Framework]:
        """Those that are neither exhausted nor failing time after time."""
        history = self.history()

        def failing(framework: Framework) -> bool:
            return sum(not trial.ok for trial in history.within(framework)[-FAILURES_IN_A_ROW:]) == FAILURES_IN_A_ROW

        offered = self.proposer.frameworks(history)
        return [each for each in offered if self._retired.isdisjoint({each, None}) and not failing(each)]

    def retire(self, framework: Framework | None) -> None:
        """Stop asking for `framework`, or for any if None. The iteration that found it empty does not count."""
        self._retired.add(framework)
        self._begun -= 1

    def claim(self, program: Program) -> bool:
        """True once for each model, however many jobs propose it."""
        with self._lock:
            fresh = program.identity not in self._claimed
            self._claimed.add(program.identity)
        return fresh

    def evaluate(self, program: Program, number: int = 0, predicted: dict[str, float] | None = None) -> None:
        result, outputs = measure(program, self.problem, self.problem.search, self.runner)
        name = f"{slug(program.name)}-{number}" if number else slug(program.name)
        trial = Trial(name, number, program, result, predicted=predicted, elapsed=self.elapsed() if number else 0.0)
        with self._lock:
            self.run.record(trial, "search", outputs)
            self._announce(trial)

    def test(self, trial: Trial) -> None:
        result, outputs = measure(trial.program, self.problem, self.problem.test, self.runner)
        with self._lock:
            self.run.record(dataclasses.replace(trial, test=result), "test", outputs)
