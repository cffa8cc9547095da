"""Scores a program: the runner gets its answers, and the host checks, measures and times them."""

import contextlib
import dataclasses
import math
import time
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from typing import Any

import numpy as np

from mathmo import wire
from mathmo.errors import Infeasible, InputError
from mathmo.objective import SECONDS
from mathmo.operators.roles import Judge
from mathmo.problem import Instance, Kind, Outcome, Problem
from mathmo.program import Program
from mathmo.registry import Registry
from mathmo.runner.machines import Machines, Order, Terms
from mathmo.runner.process import Failure
from mathmo.runner.runner import Runner
from mathmo.settings import Settings
from mathmo.trial import Evaluation, Result, Scores


def terms_for(problem: Problem, registry: Registry, settings: Settings) -> Terms:
    """The problem's installed families and baselines are trusted, and nothing else."""
    programs = [Program("", family.source) for family in registry.families(problem)] + registry.baselines(problem)
    trusted = frozenset(program.digest for program in programs)
    return Terms(sorted(problem.allowed), trusted, settings.timeout, settings.memory, settings.unconfined)


def machines_for(problem: Problem, registry: Registry, settings: Settings) -> Machines:
    terms = terms_for(problem, registry, settings)
    if settings.scheduler is None:
        return Runner(terms)
    if not find_spec("distributed"):
        raise InputError("--scheduler needs Dask. Install mathmo with its extra: pip install '.[cluster]'")
    from mathmo.cluster.client import Cluster

    return Cluster(terms, settings.scheduler, filter(None, [*problem.search, *problem.test, problem.stand_in]))


def measure(
    program: Program,
    problem: Problem,
    instances: Sequence[Instance],
    machines: Machines,
    searched: Scores | None = None,
    on_timekeeper: bool = False,
) -> Evaluation:
    """Everything but the subjective scores. For the sealed test, `searched` holds the model's search scores."""
    start, kind = time.perf_counter(), problem.kind
    order = Order(program, instances, problem.stand_in, timed=SECONDS in kind.objectives)
    answers, outputs = [], []
    try:
        with contextlib.closing(machines.answers(order, on_timekeeper and order.timed)) as arriving:
            for instance, answer in zip(instances, arriving, strict=True):
                outputs.append(checked(kind.check, instance, answer.output))
                answers.append(answer)
        outcome = Outcome(instances, outputs, [answer.fitted for answer in answers], searched)
        scores = checked(score, kind, outcome, [answer.seconds for answer in answers])
        structure = checked(kind.describe, outcome)
        pictures = checked(kind.pictures, dataclasses.replace(outcome, searched=searched or scores))
    except Failure as failure:
        return Evaluation(Result(failure.status, str(failure), failure.cause, wall_seconds=time.perf_counter() - start))
    proved, seconds = [answer.proved for answer in answers], time.perf_counter() - start
    result = Result("ok", "", "", scores, structure, proved, answer.setup_seconds, seconds, answer.worker)
    return Evaluation(result, outputs, outcome.fitted, pictures)


def judged(evaluation: Evaluation, program: Program, kind: Kind, judge: Judge) -> Evaluation:
    """With the subjective scores added."""
    result, subjective = evaluation.result, [objective for objective in kind.objectives if objective.criterion]
    if result.status != "ok" or not subjective:
        return evaluation
    try:
        values = result.scores.values | {each.name: judge.score(each, program, result.structure) for each in subjective}
    except Failure as failure:
        return Evaluation(Result(failure.status, str(failure), failure.cause))
    scores = dataclasses.replace(result.scores, values={each.name: values[each.name] for each in kind.objectives})
    return dataclasses.replace(evaluation, result=dataclasses.replace(result, scores=scores))


def checked(step: Callable[..., Any], *arguments: Any) -> Any:
    """Call a kind's own code on a program's output. An output that makes it raise anything is infeasible."""
    try:
        return step(*arguments)
    except Infeasible as error:
        raise Failure("infeasible", "the output breaks the contract", str(error)) from None
    except Exception as error:
        raise Failure("infeasible", f"scoring the output raised {type(error).__name__}", str(error)[:500]) from None


def score(kind: Kind, outcome: Outcome, seconds: list[float]) -> Scores:
    each_instance = {SECONDS.name: seconds} if SECONDS in kind.objectives else {}
    for objective in kind.objectives:
        if objective.measure:
            each_instance[objective.name] = list(map(objective.measure, outcome.instances, outcome.outputs))
    pooled = kind.score(outcome) if kind.score else Scores()
    samples = {name: list(map(float, each)) for name, each in (each_instance | pooled.by_instance).items()}
    searched = outcome.searched.values if outcome.searched else {}
    found = {name: np.mean(each) for name, each in samples.items()} | pooled.values
    found |= {each.name: searched[each.name] for each in kind.objectives if each.criterion and searched}
    values = {each.name: float(found[each.name]) for each in kind.objectives if searched or not each.criterion}
    for name, value in values.items():
        if not math.isfinite(value):
            raise Infeasible(f"its {name} is {value}")
    errors = {name: np.std(each, ddof=1) / len(each) ** 0.5 for name, each in samples.items() if len(each) > 1}
    samples = {name: each for name, each in samples.items() if np.isfinite(each).all()}
    return Scores(values, _finite(pooled.measures), _finite(errors | pooled.errors), samples, wire.plain(pooled.kept))


def _finite(numbers: dict[str, Any]) -> dict[str, float]:
    return {name: float(value) for name, value in numbers.items() if math.isfinite(value)}
