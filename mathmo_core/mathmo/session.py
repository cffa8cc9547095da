"""Sets a run's operators up, and takes it through its stages."""

import contextlib
import shlex
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from typing import TYPE_CHECKING

from mathmo.algorithm.loop import bilevel_search
from mathmo.algorithm.search import Search
from mathmo.algorithm.study import Study
from mathmo.errors import InputError, Stopped
from mathmo.evaluation import runner_for
from mathmo.operators.judge import StructureJudge
from mathmo.operators.proposer import FamilyProposer
from mathmo.operators.surrogate import Regression
from mathmo.problem import Problem
from mathmo.program import Program
from mathmo.progress import Progress
from mathmo.registry import Registry
from mathmo.run import Run
from mathmo.settings import LLM_ITERATIONS, Settings
from mathmo.trial import Trial

if TYPE_CHECKING:
    from mathmo.llm.operators import Operators


def check_searchable(problem: Problem, settings: Settings, registry: Registry) -> None:
    if settings.llm:
        return
    if settings.iterations != 0 and not registry.families(problem):
        raise InputError(f"No family solves the kind {problem.kind.name!r}, so it needs --llm MODEL or one family.")
    for objective in problem.kind.objectives:
        if objective.criterion and not StructureJudge.can_score(objective):
            raise InputError(f"Only an LLM can judge the criterion {objective.name!r}, so it needs --llm MODEL.")


class Session:
    """One command's work on a run that it holds the lock of."""

    def __init__(self, study: Study, registry: Registry, progress: Progress, llm: "Operators | None") -> None:
        self.study, self.run, self.registry, self.progress, self.llm = study, study.run, registry, progress, llm

    def complete(self) -> None:
        """Baselines, then the searches, then the sealed test: whatever of them is still to do."""
        study, problem, settings = self.study, self.study.problem, self.study.settings
        self.run.revise(finished=False)
        if self.llm:
            self.progress.stage(f"Asking {settings.llm} at {settings.base_url} for frameworks")
            self.llm.prepare()  # first, so that a wrong key or model fails at once
        scored = {trial.program.name for trial in self.run.baselines}
        if due := [program for program in self.registry.baselines(problem) if program.name not in scored]:
            with self._stage("Baselines", settings.jobs) as pool:
                list(pool.map(lambda program: study.record(program, 0, study.score(program)), due))
        if settings.families and (families := self.registry.families(problem)):
            kind = problem.kind
            paid_for = self.llm and any(objective.criterion for objective in kind.objectives)  # an LLM judges each one
            budget = settings.family_budget(*(LLM_ITERATIONS, None) if paid_for else (kind.iterations, kind.seconds))
            self._search("Searching", Search(study, FamilyProposer(families), Regression(families), budget))
        if self.llm:
            search = Search(study, self.llm.proposer, self.llm.surrogate, settings.llm_budget())
            self._search(f"Searching with {settings.llm}", search)
            self.run.revise(self.llm.surrogate.warnings)
        self._test()
        self.run.revise(finished=True)
        self.run.report()

    def add(self, program: Program) -> Trial:
        for trial in self.run.trials:
            if trial.ok and trial.program.identity == program.identity:
                raise InputError(f"That program is already in the run, as {trial.id}.")
        if self.llm:
            self.llm.prepare()
        number = 1 + max((trial.number for trial in self.run.trials if trial.program.origin == "user"), default=0)
        trial = self.study.record(program, number, self.study.score(program))
        if self.run.header.finished:
            self._test()
        self.run.report()
        return self.run[trial.id]

    def _search(self, name: str, search: Search) -> None:
        if search.has_room(0):
            with self._stage(name, search.budget.in_flight) as pool:
                bilevel_search(search, pool)

    def _test(self) -> None:
        chosen = [*self.run.front, *self.run.picks.values(), *self.run.baselines]
        due = {trial.id: trial.search.wall_seconds for trial in chosen if trial.ok and not trial.test}
        if due and self.study.problem.test:
            with self._stage("Sealed test", self.study.settings.jobs) as pool:
                list(pool.map(self.study.test, sorted(due, key=due.__getitem__, reverse=True)))

    @contextlib.contextmanager
    def _stage(self, name: str, threads: int) -> Iterator[Executor]:
        """Threads that tend programs and requests. Leaving the stage drops whatever is still running."""
        self.progress.stage(name)
        pool, cancelled = ThreadPoolExecutor(threads), self.study.runner.cancelled
        try:
            yield pool
        finally:
            cancelled.set()
            pool.shutdown(cancel_futures=True)
            cancelled.clear()


@contextlib.contextmanager
def session(run: Run, problem: Problem, settings: Settings, registry: Registry, visible: bool) -> Iterator[Session]:
    with _resumable(run), contextlib.ExitStack() as stack:
        runner = stack.enter_context(runner_for(problem, registry, settings))
        llm = None
        if settings.llm:
            from mathmo.llm.operators import Operators  # nothing that can reach a server loads without --llm

            runner.require_confinement("programs that an LLM writes")
            families = registry.families(problem) if settings.families else []
            llm = stack.enter_context(Operators(problem, settings, run, runner, families))
        unconfined = [f"Programs ran unconfined, and times are wall-clock: {runner.obstacle}."] * bool(runner.obstacle)
        run.revise([*registry.warnings, *unconfined], settings=settings)
        progress = stack.enter_context(Progress(run, visible, llm.chat.ledger if llm else None))
        study = Study(run, problem, settings, runner, llm.judge if llm else StructureJudge(), progress.trial)
        yield Session(study, registry, progress, llm)


@contextlib.contextmanager
def _resumable(run: Run) -> Iterator[None]:
    advice = f"Finished trials are saved. Go on with: mathmo resume {shlex.quote(str(run.folder))}"
    try:
        try:
            yield
        except OSError as error:  # such as a full temporary folder
            raise Stopped(f"{error}.") from error
    except (Stopped, KeyboardInterrupt) as error:
        error.add_note(advice)
        raise
