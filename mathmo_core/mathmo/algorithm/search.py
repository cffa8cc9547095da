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
        self._exhausted: dict[Framework | None, int] = {}
        self._expected: dict[int, dict[str, float]] = {}
        self._first_free = 1
        self._void: set[int] = set()  # iterations that found nothing to evaluate, and so do not count

    def has_room(self, pending: int) -> bool:
        slots = self.study.machines.slots()  # on a cluster, some more stand ready so that no worker waits for the host
        in_flight = min(self.budget.in_flight, slots + slots // 2 + (self.budget.origin == "llm"))
        return self.study.elapsed() < (self.budget.seconds or np.inf) and self._left() > 0 and pending < in_flight

    def _left(self) -> float:
        return np.inf if self.budget.iterations is None else self.budget.iterations - len(self._taken) + len(self._void)

    def seconds_until_cut(self) -> float | None:
        """When the time is up, trials in flight get a little longer, or all they need if no model works yet."""
        working = (trial for trial in self.study.run.trials if trial.ok and trial.program.origin != "baseline")
        if self.budget.seconds is None or not any(working):
            return None
        return self.budget.seconds + max(GRACE_SECONDS, GRACE_SHARE * self.budget.seconds) - self.study.elapsed()

    def look_ahead(self, pending: Sequence[Request]) -> tuple[History, np.random.Generator]:
        """For the first iteration that has not been done, which after an interruption may be an earlier one."""
        number = next(number for number in itertools.count(self._first_free) if number not in self._taken)
        self._first_free = number
        rng = np.random.default_rng([self.study.settings.seed, number])
        left = self._left() if self.study.elapsed() < (self.budget.seconds or np.inf) / 2 else 0
        outlook = {"pending": pending, "expected": list(self._expected.values()), "left": left}
        return self.study.history(origin=self.budget.origin, number=number, **outlook), rng

    def begin(self, number: int) -> None:
        self._taken.add(number)

    def frameworks(self, history: History) -> list[Framework]:
        """Those that are neither exhausted nor failing time after time."""

        def failing(framework: Framework) -> bool:
            return sum(not trial.ok for trial in history.pulls(framework)[-FAILURES_IN_A_ROW:]) == FAILURES_IN_A_ROW

        def exhausted(framework: Framework) -> bool:
            # One that had nothing to offer at all may build on other trials, so it is asked again as they double.
            since = self._exhausted.get(framework)
            return since is not None and (bool(history.pulls(framework)) or len(history.trials) <= 2 * since)

        offered = [] if None in self._exhausted else self.proposer.frameworks(history)
        return [framework for framework in offered if not exhausted(framework) and not failing(framework)]

    def evaluate(self, program: Program, history: History, estimate: np.ndarray | None) -> None:
        """C.3, step 4: a program that fails goes back to its proposer with the error."""
        if estimate is not None:
            self._expected[history.number] = history.scale.from_unit(estimate.mean(axis=0))
        evaluation, repairs = self.study.score(program), 0
        while evaluation.result.status != "ok" and repairs < REPAIRS:
            repaired = self.proposer.repair(program, evaluation.result)
            if repaired is None or not self.study.claim(repaired):
                break
            program, evaluation, repairs = repaired, self.study.score(repaired), repairs + 1
        predicted = self._expected.pop(history.number, None)
        self.study.record(program, history.number, evaluation, predicted=predicted, repairs=repairs)

    def came_up_empty(self, requests: Sequence[Request], history: History, outrun: bool) -> None:
        """An exhausted framework costs no iteration. A proposer that failed does, or it could be asked for ever."""
        if excuse := self.proposer.excuse(history):
            framework = requests[0].framework.name if requests[0].framework else "none"
            nothing = Program(history.origin, "", framework, history.origin)
            self.study.record(nothing, history.number, Evaluation(Result("unusable", excuse, excuse)))
            return
        if not outrun:  # if other jobs merely took its candidates, there may be more
            self._exhausted |= {request.framework: len(history.trials) for request in requests}
        self._void.add(history.number)
