"""Starting, resuming and steering runs, and one-off scoring. The command line is a thin layer over these."""

import contextlib
import dataclasses
import os
import platform
import shlex
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from mathmo.algorithm.strategies import STRATEGIES
from mathmo.errors import InputError, unknown
from mathmo.evaluation import judged, machines_for, measure
from mathmo.operators.judge import StructureJudge
from mathmo.problem import Problem
from mathmo.program import Program
from mathmo.registry import Recipe, Registry
from mathmo.run import Run
from mathmo.session import check_searchable, resumable, session
from mathmo.settings import Settings
from mathmo.store import Header, ProblemRecord, Store, slug
from mathmo.trial import Trial

OPENAI = "https://api.openai.com/v1"


def search(
    problem: Problem | str | Path, *files: Any, out: str | Path | None = None, progress: bool = True, **options: Any
) -> Run:
    """Search for a front of models, and keep the run in the new folder `out`.

    `problem` is a Problem, a registered name or the path of a Python file. `options` are the fields of `Settings`
    and the adapter's own options.
    """
    registry = Registry()
    problem, recipe, settings = understand(problem, files, options, registry)
    check_searchable(problem, settings, registry)
    store = Store.create(out, header_for(problem, recipe, settings))
    run = Run(store)
    try:
        with store.writing(), _resumable(store), session(run, problem, settings, registry, progress) as work:
            work.complete()
    except InputError:
        if not run.trials and not run.usage.tokens:  # so that the corrected command can use the same folder
            store.discard()
        raise
    return run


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
    more, registry = Settings.given(iterations=iterations, time=time), Registry()
    with _reopened(folder, problem, registry) as (run, problem):
        budget = {}
        if iterations is not None or time is not None:
            budget["iterations"] = None if more.iterations is None else run.iterations + more.iterations
            budget["time"] = None if more.time is None else run.elapsed + more.time  # type: ignore[assignment]
        with session(run, problem, _changed(run, problem, changes, budget), registry, progress) as work:
            work.complete()
    return run


def add(folder: str | Path, program: Program | str | Path, problem: Problem | None = None, **changes: Any) -> Trial:
    """Score your own model on the same terms as the others, and keep it in the run."""
    program, registry = _own(program), Registry()
    with (
        _reopened(folder, problem, registry) as (run, problem),
        session(run, problem, _changed(run, problem, changes, {}), registry, visible=False) as work,
    ):
        return work.add(program)


def evaluate(problem: Problem | str | Path, *files: Any, program: Program | str | Path, **options: Any) -> Trial:
    """Score one program on the search instances, on the same terms as a run. Nothing is stored."""
    program, registry = _own(program), Registry()
    problem, _, settings = understand(problem, files, options, registry)
    with machines_for(problem, registry, settings) as machines:
        evaluation = measure(program, problem, problem.search, machines)
    if all(StructureJudge.can_score(objective) for objective in problem.kind.objectives if objective.criterion):
        evaluation = judged(evaluation, program, problem.kind, StructureJudge())
    return Trial(slug(program.name), 0, program, evaluation.result)


def _own(program: Program | str | Path) -> Program:
    return dataclasses.replace(program, origin="user") if isinstance(program, Program) else Program.from_file(program)


def understand(
    problem: Problem | str | Path, files: tuple[Any, ...], options: dict[str, Any], registry: Registry
) -> tuple[Problem, Recipe | None, Settings]:
    settings = Settings.given(**{name: options[name] for name in options if name in Settings.model_fields})
    options = {
        name: options[name] for name in options if name not in Settings.model_fields and options[name] is not None
    }
    recipe = None
    if not isinstance(problem, Problem):
        recipe = Recipe.of(problem, files, options)
        problem = registry.problem(problem, files, options)
    elif options:
        raise unknown("setting", min(options), Settings.model_fields)
    elif files:
        raise InputError("A Problem brings its own instances, so it takes no files.")
    return problem, recipe, _checked(settings, problem)


def _checked(settings: Settings, problem: Problem) -> Settings:
    if settings.strategy not in STRATEGIES:
        raise unknown("strategy", settings.strategy, STRATEGIES)
    objectives = [objective.name for objective in problem.kind.objectives]
    for name in settings.bounds.keys() - objectives:
        raise unknown("objective", name, objectives)
    if not settings.llm:
        return settings
    address = settings.base_url or os.environ.get("OPENAI_BASE_URL") or OPENAI
    if address == OPENAI and not os.environ.get("OPENAI_API_KEY"):
        raise InputError("Set OPENAI_API_KEY, or name another server with --base-url.")
    with contextlib.suppress(ValueError):
        parts = urlsplit(address)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not set("@?") & set(address):
            return settings.model_copy(update={"base_url": address})
    raise InputError("The base URL must look like http://localhost:8000/v1. A key goes in OPENAI_API_KEY, not in it.")


@contextlib.contextmanager
def _reopened(folder: str | Path, problem: Problem | None, registry: Registry) -> Iterator[tuple[Run, Problem]]:
    store = Store(folder)
    recipe = store.header().recipe
    if problem is None:
        if recipe is None:
            raise InputError("This run's problem was defined in Python. Go on with mathmo.resume(folder, problem).")
        problem = registry.problem(recipe.name, recipe.files, recipe.options)
    with store.writing(), _resumable(store):
        run = Run(store)
        if ProblemRecord.of(problem).identity != run.problem.identity:
            raise InputError(f"The data or objectives have changed since {folder} was started. Start a new run.")
        yield run, problem


def _changed(run: Run, problem: Problem, changes: dict[str, Any], budget: dict[str, Any]) -> Settings:
    changes = {name: value for name, value in changes.items() if value is not None}
    if changes.get("llm", run.header.settings.llm) != run.header.settings.llm:
        raise InputError("A run keeps the LLM that it began with, so that its scores stay comparable. Start a new run.")
    stored = run.header.settings.model_dump(exclude={"jobs"} if "scheduler" in changes else None)
    return _checked(Settings.given(**stored | changes | budget), problem)


def _resumable(store: Store) -> contextlib.AbstractContextManager[None]:
    return resumable(f"mathmo resume {shlex.quote(str(store.folder))}")


def header_for(problem: Problem, recipe: Recipe | None, settings: Settings) -> Header:
    versions = {"python": platform.python_version()}
    for package in ["mathmo", *sorted(problem.allowed)]:
        with contextlib.suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version({"sklearn": "scikit-learn"}.get(package, package))
    return Header(ProblemRecord.of(problem), recipe, settings, versions)
