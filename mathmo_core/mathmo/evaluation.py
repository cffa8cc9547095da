"""Scores a program: the runner gets its answers, and the host checks, measures and times them."""

import contextlib
import math
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from mathmo import wire
from mathmo.errors import Infeasible
from mathmo.objective import SECONDS
from mathmo.problem import Instance, Kind, Problem
from mathmo.program import Program
from mathmo.registry import Registry
from mathmo.runner.process import Failure
from mathmo.runner.runner import Answer, Loaded, Runner
from mathmo.settings import Settings
from mathmo.trial import Result, Scores

# Fast programs are timed again, up to this many times an instance and about this many times a split.
FAST_SECONDS, MOST_TIMINGS, TIMINGS_A_SPLIT = 0.01, 5, 20

Outputs = list[dict[str, Any]]


@contextlib.contextmanager
def runner_for(problem: Problem, registry: Registry, settings: Settings) -> Iterator[Runner]:
    """A runner that trusts the problem's installed families and baselines, and nothing else."""
    programs = [Program("", family.source) for family in registry.families(problem)] + registry.baselines(problem)
    trusted = [program.digest for program in programs]
    with Runner(problem.allowed, trusted, settings.timeout, settings.memory, settings.unconfined) as runner:
        yield runner


def measure(
    program: Program, problem: Problem, instances: Sequence[Instance], runner: Runner
) -> tuple[Result, Outputs]:
    start, kind = time.perf_counter(), problem.kind
    timed = SECONDS in kind.objectives
    timings = min(MOST_TIMINGS, math.ceil(TIMINGS_A_SPLIT / len(instances))) if timed else 1
    outputs, seconds, proved = [], [], []
    try:
        with runner.load(program, problem.stand_in, timed) as loaded:
            for instance in instances:
                answer = loaded.run(instance)
                outputs.append({"output": checked(kind.check, instance, answer.output), "fitted": answer.fitted})
                seconds.append(_least_seconds(loaded, instance, answer, timings))
                proved.append(answer.proved)
        scores, by_instance = checked(_score, kind, instances, [each["output"] for each in outputs], seconds)
    except Failure as failure:
        return Result(failure.status, str(failure), wall_seconds=time.perf_counter() - start), []
    return Result("ok", "", scores, by_instance, proved, loaded.setup_seconds, time.perf_counter() - start), outputs


def checked(judge: Callable[..., Any], *arguments: Any) -> Any:
    """Call a kind's own code on a program's output. An output that makes it raise anything is infeasible."""
    try:
        return judge(*arguments)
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


def _score(
    kind: Kind, instances: Sequence[Instance], outputs: list[Any], seconds: list[float]
) -> tuple[Scores, dict[str, list[float]]]:
    by_instance = {SECONDS.name: seconds} if SECONDS in kind.objectives else {}
    for objective in kind.objectives:
        if objective.measure:
            by_instance[objective.name] = list(map(float, map(objective.measure, instances, outputs)))
    pooled = kind.score(instances, outputs) if kind.score else Scores()
    found = {name: np.mean(each) for name, each in by_instance.items()} | pooled.values
    values = {objective.name: float(found[objective.name]) for objective in kind.objectives}
    for name, value in values.items():
        if not math.isfinite(value):
            raise Infeasible(f"its {name} is {value}")
    errors = {name: np.std(each, ddof=1) / len(each) ** 0.5 for name, each in by_instance.items() if len(each) > 1}
    return Scores(values, _finite(pooled.measures), _finite(errors | pooled.errors)), by_instance


def _finite(numbers: dict[str, Any]) -> dict[str, float]:
    return {name: float(value) for name, value in numbers.items() if math.isfinite(value)}
