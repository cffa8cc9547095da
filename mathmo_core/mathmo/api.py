"""Starting, resuming and one-off scoring. The command line is a thin layer over these."""

import contextlib
import platform
import shlex
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from importlib import metadata
from pathlib import Path
from typing import Any

from mathmo.algorithm.loop import bilevel_search
from mathmo.algorithm.strategies import STRATEGIES
from mathmo.algorithm.study import Study
from mathmo.errors import InputError, Stopped, unknown
from mathmo.evaluation import measure, runner_for
from mathmo.operators.proposer import FamilyProposer
from mathmo.operators.surrogate import Regression
from mathmo.problem import Problem
from mathmo.program import Program
from mathmo.progress import Progress
from mathmo.registry import Recipe, Registry
from mathmo.run import Run
from mathmo.runner.runner import Runner
from mathmo.settings import Settings
from mathmo.store import Header, ProblemRecord, Store, slug
from mathmo.trial import Trial


def search(
    problem: Problem | str | Path, *files: Any, out: str | Path | None = None, progress: bool = True, **options: Any
) -> Run:
    """Search for a front of models, and keep the run in the new folder `out`.

    `problem` is a Problem, a registered name or the path of a Python file. `options` are the fields of `Settings`
    and the adapter's own options.
    """
    registry = Registry()
    problem, recipe, settings = _understand(problem, files, options, registry)
    if settings.iterations is None and settings.time is None:
        settings = settings.model_copy(update={"time": problem.kind.seconds})
    if not registry.families(problem) and settings.iterations != 0:
        raise InputError(f"No family solves the kind {problem.kind.name!r}. Give the problem one.")
    header = Header(ProblemRecord.of(problem), recipe, settings, _versions(problem))
    store = Store.create(out, header)
    with store.writing():
        return _complete(Run(store), problem, settings, registry, progress)


def resume(
    folder: str | Path,
    problem: Problem | None = None,
    *,
    iterations: int | None = None,
    time: float | None = None,
    progress: bool = True,
    **changes: Any,
) -> Run:
    """Go on to the end of a run's budget, or for that many more `iterations` or seconds of `time`.

    Pass `problem` if the run was started from a Problem or a DataFrame, which a folder cannot hold.
    """
    store, registry, more = Store(folder), Registry(), Settings.given(iterations=iterations, time=time)
    recipe = store.header().recipe
    if problem is None:
        if recipe is None:
            raise InputError("This run's problem was defined in Python. Go on with mathmo.resume(folder, problem).")
        problem = registry.problem(recipe.name, recipe.files, recipe.options)
    with store.writing():
        run, record = Run(store), ProblemRecord.of(problem)
        if _identity(record) != _identity(run.problem):
            raise InputError(f"The data or objectives have changed since {folder} was started. Start a new run.")
        stored = run.header.settings.model_dump()
        if iterations is not None or time is not None:
            stored["iterations"] = None if more.iterations is None else run.iterations + more.iterations
            stored["time"] = None if more.time is None else run.elapsed + more.time
        elif run.header.finished:
            return run
        settings = Settings.given(**stored | {name: value for name, value in changes.items() if value is not None})
        return _complete(run, problem, settings, registry, progress)


def evaluate(problem: Problem | str | Path, *files: Any, program: Program | str | Path, **options: Any) -> Trial:
    """Score one program on the search instances, on the same terms as a run. Nothing is stored."""
    registry = Registry()
    program = program if isinstance(program, Program) else Program.from_file(program)
    problem, _, settings = _understand(problem, files, options, registry)
    with runner_for(problem, registry, settings) as runner:
        return Trial(slug(program.name), 0, program, measure(program, problem, problem.search, runner)[0])


def _understand(
    problem: Problem | str | Path, files: tuple[Any, ...], options: dict[str, Any], registry: Registry
) -> tuple[Problem, Recipe | None, Settings]:
    settings = Settings.given(**{name: options[name] for name in options if name in Settings.model_fields})
    if settings.strategy not in STRATEGIES:
        raise unknown("strategy", settings.strategy, STRATEGIES)
    options = {
        name: value for name, value in options.items() if name not in Settings.model_fields and value is not None
    }
    if not isinstance(problem, Problem):
        return registry.problem(problem, files, options), Recipe.of(problem, files, options), settings
    if options:
        raise unknown("setting", min(options), Settings.model_fields)
    if files:
        raise InputError("A Problem brings its own instances, so it takes no files.")
    return problem, None, settings


def _complete(run: Run, problem: Problem, settings: Settings, registry: Registry, visible: bool) -> Run:
    """Baselines, then the search, then the sealed test: whatever of them is still to do."""
    families = registry.families(problem)
    with _resumable(run), runner_for(problem, registry, settings) as runner, Progress(run, visible) as progress:
        unconfined = [f"Programs ran unconfined, and times are wall-clock: {runner.obstacle}."] * bool(runner.obstacle)
        run.revise([*registry.warnings, *unconfined], settings=settings, finished=False)
        study = Study(run, problem, settings, runner, FamilyProposer(families), Regression(families), progress.trial)
        with _pool(runner, settings.jobs) as pool:
            progress.stage("Baselines")
            scored = {trial.program.name for trial in run.baselines}
            list(pool.map(study.evaluate, [each for each in registry.baselines(problem) if each.name not in scored]))
            progress.stage("Searching")
            bilevel_search(study, pool)
        if problem.test:
            with _pool(runner, settings.jobs) as pool:
                progress.stage("Sealed test")
                due = {trial.id: trial for trial in [*run.front, *run.baselines] if trial.ok and not trial.test}
                list(pool.map(study.test, sorted(due.values(), key=lambda trial: -trial.search.wall_seconds)))
        run.revise(finished=True)
    return run


@contextlib.contextmanager
def _pool(runner: Runner, threads: int) -> Iterator[Executor]:
    """Threads that tend programs. Leaving it drops whatever is still running."""
    pool = ThreadPoolExecutor(threads)
    try:
        yield pool
    finally:
        runner.cancelled.set()
        pool.shutdown(cancel_futures=True)
        runner.cancelled.clear()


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


def _identity(problem: ProblemRecord) -> list[Any]:
    """What must not change for old and new scores to be comparable."""
    objectives = [(objective.name, objective.direction) for objective in problem.objectives]
    return [
        problem.kind,
        objectives,
        [[each.fingerprint for each in split] for split in (problem.search, problem.test)],
    ]


def _versions(problem: Problem) -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for package in ["mathmo", *sorted(problem.allowed)]:
        with contextlib.suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version({"sklearn": "scikit-learn"}.get(package, package))
    return versions
