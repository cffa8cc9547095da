"""Scores a program: the runner gets its answers, and the host checks, measures and times them."""

import dataclasses
import math
import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from mathmo import wire
from mathmo.errors import Infeasible
from mathmo.objective import SECONDS
from mathmo.operators.roles import Judge
from mathmo.problem import Instance, Kind, Outcome, Problem
from mathmo.program import Program
from mathmo.registry import Registry
from mathmo.runner.process import Failure
from mathmo.runner.runner import Answer, Loaded, Runner
from mathmo.settings import Settings
from mathmo.trial import Evaluation, Result, Scores

# Fast programs are timed again, up to this many times an instance and about this many times a split.
FAST_SECONDS, MOST_TIMINGS, TIMINGS_A_SPLIT = 0.01, 5, 20


def runner_for(problem: Problem, registry: Registry, settings: Settings) -> Runner:
    """A runner that trusts the problem's installed families and baselines, and nothing else."""
    programs = [Program("", family.source) for family in registry.families(problem)] + registry.baselines(problem)
    trusted = [program.digest for program in programs]
    return Runner(problem.allowed, trusted, settings.timeout, settings.memory, settings.unconfined)


def measure(
    program: Program, problem: Problem, instances: Sequence[Instance], runner: Runner, searched: Scores | None = None
) -> Evaluation:
    """Everything but the subjective scores. For the sealed test, `searched` holds the model's search scores."""
    start, kind = time.perf_counter(), problem.kind
    timed = SECONDS in kind.objectives
    timings = min(MOST_TIMINGS, math.ceil(TIMINGS_A_SPLIT / len(instances))) if timed else 1
    outputs, fitted, seconds, proved = [], [], [], []
    try:
        with runner.load(program, problem.stand_in, timed) as loaded:
            for instance in instances:
                answer = loaded.run(instance)
                outputs.append(checked(kind.check, instance, answer.output))
                fitted.append(answer.fitted)
                seconds.append(_least_seconds(loaded, instance, answer, timings))
                proved.append(answer.proved)
        outcome = Outcome(instances, outputs, fitted, searched)
        scores = checked(score, kind, outcome, seconds)
        structure = checked(kind.describe, outcome)
        pictures = checked(kind.pictures, dataclasses.replace(outcome, searched=searched or scores))
    except Failure as failure:
        return Evaluation(Result(failure.status, str(failure), failure.cause, wall_seconds=time.perf_counter() - start))
    result = Result("ok", "", "", scores, structure, proved, loaded.setup_seconds, time.perf_counter() - start)
    return Evaluation(result, outputs, fitted, pictures)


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


def _least_seconds(loaded: Loaded, instance: Instance, first: Answer, timings: int) -> float:
    """The best time among runs that gave the scored answer, so a quick bad answer cannot lend its time."""
    if first.seconds > FAST_SECONDS:
        return first.seconds
    repeats = (loaded.run(instance) for _ in range(timings - 1))
    same = (again for again in repeats if wire.encode(again.output) == wire.encode(first.output))
    return min(answer.seconds for answer in [first, *same])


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
