"""Sets a run's operators up, and takes it through its stages."""

import contextlib
from collections.abc import Iterator
from concurrent.futures import Executor
from typing import TYPE_CHECKING

from mathmo.algorithm import retiming
from mathmo.algorithm.loop import bilevel_search
from mathmo.algorithm.search import Search
from mathmo.algorithm.study import Study
from mathmo.errors import InputError, Stopped
from mathmo.evaluation import machines_for
from mathmo.operators.judge import StructureJudge
from mathmo.operators.proposer import FamilyProposer
from mathmo.operators.surrogate import Regression
from mathmo.problem import Problem
from mathmo.program import Program
from mathmo.progress import Progress
from mathmo.registry import Registry
from mathmo.run import Run
from mathmo.runner.machines import Machines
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
        study, settings = self.study, self.study.settings
        self.run.revise(finished=False)
        if self.llm:
            self.progress.stage(f"Asking {settings.llm} at {settings.base_url} for frameworks")
            self.llm.prepare()  # first, so that a wrong key or model fails at once
        if due := self.baselines_due():
            with self._stage("Baselines", settings.at_once) as pool:
                list(pool.map(lambda program: study.record(program, 0, study.score(program)), due))
        for name, search in self.searches().items():
            if search.has_room(0):
                with self._stage(name, search.budget.in_flight) as pool:
                    bilevel_search(search, pool)
        self.run.revise(self.llm.surrogate.warnings if self.llm else [])
        self._test()
        self.run.revise(study.machines.warnings, finished=True)
        self.run.report()

    def baselines_due(self) -> list[Program]:
        scored = {trial.program.name for trial in self.run.baselines}
        return [program for program in self.registry.baselines(self.study.problem) if program.name not in scored]

    def searches(self) -> dict[str, Search]:
        """The families', and then the LLM's."""
        study, kind, settings, searches = self.study, self.study.problem.kind, self.study.settings, {}
        if settings.families and (families := self.registry.families(study.problem)):
            paid_for = self.llm and any(objective.criterion for objective in kind.objectives)  # an LLM judges each one
            budget = settings.family_budget(*(LLM_ITERATIONS, None) if paid_for else (kind.iterations, kind.seconds))
            searches["Searching"] = Search(study, FamilyProposer(families), Regression(families), budget)
        if llm := self.llm:
            searches[f"Searching with {settings.llm}"] = Search(
                study, llm.proposer, llm.surrogate, settings.llm_budget()
            )
        return searches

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

    def _test(self) -> None:
        if retiming.is_due(self.study):
            with self._stage("Timing the front again on one worker", self.study.settings.at_once) as pool:
                retiming.retime(self.study, pool)
        chosen = [*self.run.front, *self.run.picks.values(), *self.run.baselines]
        due = {trial.id: trial.search.wall_seconds for trial in chosen if trial.ok and not trial.test}
        if due and self.study.problem.test:
            with self._stage("Sealed test", self.study.settings.at_once) as pool:
                list(pool.map(self.study.test, sorted(due, key=due.__getitem__, reverse=True)))

    def _stage(self, name: str, threads: int) -> contextlib.AbstractContextManager[Executor]:
        self.progress.stage(name)
        return self.study.machines.pool(threads)


@contextlib.contextmanager
def session(
    run: Run, problem: Problem, settings: Settings, registry: Registry, visible: bool, machines: Machines | None = None
) -> Iterator[Session]:
    with contextlib.ExitStack() as stack:
        machines = machines or stack.enter_context(machines_for(problem, registry, settings))
        llm = None
        if settings.llm:
            from mathmo.llm.operators import Operators  # nothing that can reach a server loads without --llm

            machines.require_confinement("programs that an LLM writes")
            families = registry.families(problem) if settings.families else []
            llm = stack.enter_context(Operators(problem, settings, run, machines, families))
        run.revise([*registry.warnings, *machines.warnings], settings=settings)
        progress = stack.enter_context(Progress(run, visible, llm.chat.ledger if llm else None))
        study = Study(run, problem, settings, machines, llm.judge if llm else StructureJudge(), progress.trial)
        yield Session(study, registry, progress, llm)


@contextlib.contextmanager
def resumable(command: str) -> Iterator[None]:
    advice = f"Finished trials are saved. Go on with: {command}"
    try:
        try:
            yield
        except OSError as error:  # such as a full temporary folder
            raise Stopped(f"{error}.") from error
    except (Stopped, KeyboardInterrupt) as error:
        error.add_note(advice)
        raise
