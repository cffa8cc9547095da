"""Putting a model to use: as a file of its own, or on new input."""

import textwrap
from typing import TYPE_CHECKING, Any

from mathmo.errors import InputError, Stopped, printable
from mathmo.evaluation import checked, terms_for
from mathmo.problem import Instance, Kind, Outcome, Problem
from mathmo.registry import Registry
from mathmo.run import Run
from mathmo.runner.process import Failure
from mathmo.runner.runner import Runner
from mathmo.settings import Settings
from mathmo.source import imported_packages, with_fitted
from mathmo.trial import Trial

if TYPE_CHECKING:
    import pandas as pd


def export(run: Run, trial: Trial) -> str:
    program, structure, fitted = trial.program, trial.structure, _fitted(run, trial)
    if structure and structure.code:
        code, usage = structure.code, ""
    else:
        code, usage = program.code if fitted is None else with_fitted(program.code, fitted), run.problem.contract
    if (kind := Registry().kind(run.problem.kind)) and kind.export:
        code, usage = kind.export(code, fitted, structure, **run.problem.context), ""
    scores = ", ".join(f"{each.name} {trial.scores[each.name]:.6g}" for each in run.objectives)
    paragraphs = [
        [f"Model {trial.id} ({program.framework}) for {run.problem.name}, found by mathmo. It scored {scores}."],
        [program.explanation],
        structure.text if structure else [],
        [usage],
        [f"It needs: {', '.join(sorted(imported_packages(code))) or 'only Python'}."],
    ]
    heading = "\n#\n".join("\n".join(map(_comment, lines)) for lines in paragraphs if any(lines))
    return f"# coding: utf-8\n{heading}\n\n{code.rstrip()}\n"


def _comment(text: str) -> str:
    """Names and explanations stay comments, whatever line breaks they hold."""
    return textwrap.fill(printable(text), 118, initial_indent="# ", subsequent_indent="# ")


def apply(run: Run, file: Any, model: str | None, **given: Any) -> "pd.DataFrame":
    trial, registry, settings = run.model(model), Registry(), Settings.given(**given)
    kind = _kind(run, registry)
    if not (kind.read and kind.table):
        raise InputError(f"The kind {kind.name!r} reads no files. Use `mathmo export` and call the model yourself.")
    instance = kind.read(file, **run.problem.context)
    known = [record.fingerprint for record in run.problem.search]
    try:
        if instance.query is None and instance.fingerprint in known:
            index = known.index(instance.fingerprint)
            output, fitted = run.outputs((trial if model else _best_on(run, index) or trial).id)[index], None
        else:
            problem = Problem(run.problem.name, "", kind, [instance], packages=run.problem.packages)
            with Runner(terms_for(problem, registry, settings)) as runner:
                output, fitted = _solve(run, trial, instance, runner)
        output = checked(kind.check, instance, output)
    except Failure as failure:
        raise Stopped(f"{trial.id} failed on this input ({failure.status}): {failure}") from None
    return kind.table(Outcome([instance], [output], [fitted], trial.search.scores))


def _solve(run: Run, trial: Trial, instance: Instance, runner: Runner) -> tuple[Any, Any]:
    with runner.load(trial.program, None, timed=False) as loaded:
        if instance.query is not None and not instance.inputs:  # nothing to refit on
            fitted = _fitted(run, trial)
            return loaded.predict(fitted, instance.query), fitted
        answer = loaded.run(instance)
        return answer.output, answer.fitted


def _fitted(run: Run, trial: Trial) -> Any:
    """The last fit that was scored. A kind puts its largest fit last."""
    return run.store.outputs(trial, "test" if trial.test_scores else "search")[1][-1]


def _best_on(run: Run, index: int) -> Trial | None:
    first = run.objectives[0]
    scored = [trial for trial in run.trials if first.name in trial.search.scores.by_instance]
    return min(scored, key=lambda trial: first.sign * trial.search.scores.by_instance[first.name][index], default=None)


def _kind(run: Run, registry: Registry) -> Kind:
    if kind := registry.kind(run.problem.kind):
        return kind
    if recipe := run.header.recipe:
        return registry.problem(recipe.name, recipe.files, recipe.options).kind
    raise InputError(f"No installed plugin defines the kind {run.problem.kind!r}. Use `mathmo export` instead.")
