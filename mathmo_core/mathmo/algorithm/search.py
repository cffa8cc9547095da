"""One proposer's share of a run: its budget, its frameworks, and its repairs."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mathmo.algorithm.history import History, Request
from mathmo.algorithm.strategies import STRATEGIES
from mathmo.algorithm.study import Study
from mathmo.operators.roles import Proposer, Surrogate
from mathmo.program import Framework, Program
from mathmo.settings import Budget
from mathmo.trial import Evaluation, Result

REPAIRS, FAILURES_IN_A_ROW = 3, 5
GRACE_SHARE, GRACE_SECONDS = 0.25, 10.0


@dataclass
class Search:
    study: Study
    proposer: Proposer
    surrogate: Surrogate
    budget: Budget

    def __post_init__(self) -> None:
        self.strategy = STRATEGIES[self.study.settings.strategy]
        self._taken = {trial.number for trial in self.study.run.trials if trial.program.origin == self.budget.origin}
        self._exhausted: list[Framework | None] = []

    def has_room(self, pending: int) -> bool:
        iterations, seconds = self.budget.iterations, self.budget.seconds
        in_number = iterations is None or len(self._taken) - len(self._exhausted) < iterations
        return self.study.elapsed() < (seconds or np.inf) and in_number and pending < self.budget.in_flight

    def seconds_until_cut(self) -> float | None:
        """When the time is up, trials in flight get a little longer, or all they need if no model works yet."""
        if self.budget.seconds is None or not self.study.history().succeeded:
            return None
        return self.budget.seconds + max(GRACE_SECONDS, GRACE_SHARE * self.budget.seconds) - self.study.elapsed()

    def look_ahead(self, pending: Sequence[Request]) -> tuple[History, np.random.Generator]:
        """For the first iteration that has not been done, which after an interruption may be an earlier one."""
        number = next(number for number in itertools.count(1) if number not in self._taken)
        rng = np.random.default_rng([self.study.settings.seed, number])
        return self.study.history(pending, self.budget.origin, number), rng

    def begin(self, number: int) -> None:
        self._taken.add(number)

    def frameworks(self, history: History) -> list[Framework]:
        """Those that are neither exhausted nor failing time after time."""

        def failing(framework: Framework) -> bool:
            return sum(not trial.ok for trial in history.pulls(framework)[-FAILURES_IN_A_ROW:]) == FAILURES_IN_A_ROW

        offered = [] if None in self._exhausted else self.proposer.frameworks(history)
        return [framework for framework in offered if framework not in self._exhausted and not failing(framework)]

    def evaluate(self, program: Program, history: History, estimate: np.ndarray | None) -> None:
        """C.3, step 4: a program that fails goes back to its proposer with the error."""
        evaluation, repairs = self.study.score(program), 0
        while evaluation.result.status != "ok" and repairs < REPAIRS:
            repaired = self.proposer.repair(program, evaluation.result)
            if repaired is None or not self.study.claim(repaired):
                break
            program, evaluation, repairs = repaired, self.study.score(repaired), repairs + 1
        predicted = None if estimate is None else history.scale.from_unit(estimate.mean(axis=0))
        self.study.record(program, history.number, evaluation, predicted=predicted, repairs=repairs)

    def came_up_empty(self, request: Request, history: History) -> None:
        """An exhausted framework costs no iteration. A proposer that failed does, or it could be asked for ever."""
        if excuse := self.proposer.excuse(history):
            framework = request.framework.name if request.framework else "none"
            nothing = Program(history.origin, "", framework, history.origin)
            self.study.record(nothing, history.number, Evaluation(Result("unusable", excuse, excuse)))
        else:
            self._exhausted.append(request.framework)
