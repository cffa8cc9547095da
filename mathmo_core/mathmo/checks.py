"""The promises that an adapter must keep, as checks that say how to mend it."""

import importlib.util
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from mathmo.evaluation import checked, machines_for, measure, score
from mathmo.objective import SECONDS
from mathmo.problem import Outcome, Problem
from mathmo.program import Program
from mathmo.registry import Registry
from mathmo.runner.process import Failure
from mathmo.settings import Settings
from mathmo.source import imported_packages
from mathmo.trial import Evaluation

Complaints = Iterator[str]


class Subject:
    """A problem under check. Its programs are run once, when a check first needs them."""

    def __init__(self, build: Callable[[], Problem], registry: Registry) -> None:
        self.build, self.registry, self.problem = build, registry, build()

    @cached_property
    def tried(self) -> list[tuple[Program, Evaluation]]:
        problem, registry = self.problem, self.registry
        firsts = (family.first() for family in registry.families(problem))
        with machines_for(problem, registry, Settings.given()) as machines:
            programs = [*filter(None, firsts), *registry.baselines(problem)]
            return [(program, measure(program, problem, problem.search, machines)) for program in programs]

    @property
    def example(self) -> Evaluation | None:
        return next((evaluation for _, evaluation in self.tried if evaluation.outputs), None)

    def scores(self, outputs: list[Any]) -> dict[str, float] | None:
        """What the host would make of these outputs, or None if it would reject them."""
        kind, instances = self.problem.kind, self.problem.search
        fitted = self.example.fitted if self.example else [None] * len(instances)
        try:
            accepted = [checked(kind.check, *pair) for pair in zip(instances, outputs, strict=True)]
            values = checked(score, kind, Outcome(instances, accepted, fitted), [0.0] * len(instances)).values
        except Failure:
            return None
        return {name: value for name, value in values.items() if name != SECONDS.name}


def allowed_packages_are_installed(subject: Subject) -> Complaints:
    for package in sorted(subject.problem.allowed):
        if not package.isidentifier() or importlib.util.find_spec(package) is None:
            yield f"The problem allows {package!r}, which is missing. Install it, or correct its import name."


def test_instances_are_sealed(subject: Subject) -> Complaints:
    problem = subject.problem
    searched = {instance.fingerprint for instance in problem.search}
    if shared := sum(instance.fingerprint in searched for instance in problem.test):
        yield f"{shared} of the test instances are also in the search. Give the test its own, say from another seed."
    if problem.stand_in and problem.stand_in.fingerprint in searched | {each.fingerprint for each in problem.test}:
        yield "The stand-in is a real instance, and errors on it are sent to LLMs. Make its values up."


def answers_are_hidden(subject: Subject) -> Complaints:
    instances = [*subject.problem.search, *subject.problem.test]
    showing = [
        {
            name
            for name, value in {**instance.inputs, **(instance.query or {})}.items()
            for shown in _arrays(value)
            if any(_holds(shown, answer) for answer in _arrays(instance.answers))
        }
        for instance in instances
    ]
    for name in sorted(set.intersection(*showing)):  # on one instance alone it may be chance
        yield f"The input {name!r} holds the answers, so a program can copy them. Keep them in `answers` alone."


def instances_are_repeatable(subject: Subject) -> Complaints:
    first, again = ([each.fingerprint for each in [*p.search, *p.test]] for p in (subject.problem, subject.build()))
    if first != again:
        yield "The instances differ each time that the problem is made, so no run can resume. Seed the generator."


def families_and_baselines_work(subject: Subject) -> Complaints:
    for family in subject.problem.families:
        if extra := imported_packages(family.source) - subject.problem.allowed:
            yield f"The family {family.name!r} is never run, since it imports {min(extra)}. Add that to `packages`."
    for program, evaluation in subject.tried:
        if (result := evaluation.result).status != "ok":
            yield (
                f"The {program.origin} {program.name!r} fails ({result.status}): {result.error:.300}. "
                "Mend it, or the kind's check if its answer is right."
            )


def scorer_rejects_garbage(subject: Subject) -> Complaints:
    count = len(subject.problem.search)
    garbage: dict[str, list[Any]] = {repr(junk): [junk] * count for junk in (None, "nonsense", {"nonsense": "yes"})}
    if subject.example and all(any(np.size(each) for each in _arrays(output)) for output in subject.example.outputs):
        good = subject.example.outputs
        garbage["an answer of NaNs"] = [_spoilt(output, lambda array: np.full(array.shape, np.nan)) for output in good]
        garbage["an answer given twice over"] = [_spoilt(output, lambda array: np.r_[array, array]) for output in good]
    for name, outputs in garbage.items():
        if scores := subject.scores(outputs):
            yield f"The scorer accepts {name}, and gives it {scores}. Raise mathmo.Infeasible for such an output."


def scorer_is_repeatable(subject: Subject) -> Complaints:
    if subject.example:
        first, again = (subject.scores(list(subject.example.outputs)) for _ in range(2))
        if first != again:
            yield f"The same outputs scored {first} and then {again}. Seed the scorer, and let it change nothing."


PROMISES = (
    allowed_packages_are_installed,
    test_instances_are_sealed,
    answers_are_hidden,
    instances_are_repeatable,
    families_and_baselines_work,
    scorer_rejects_garbage,
    scorer_is_repeatable,
)


@dataclass(frozen=True)
class Check:
    """Call it in a test: it raises AssertionError with what to mend."""

    promise: Callable[[Subject], Complaints]
    subject: Subject

    def __str__(self) -> str:
        return self.promise.__name__.replace("_", " ")

    def complaints(self) -> list[str]:
        return list(self.promise(self.subject))

    def __call__(self) -> None:
        if complaints := self.complaints():
            raise AssertionError("\n".join(complaints))


def checks_for(problem: Problem | str | Path, *files: Any, **options: Any) -> list[Check]:
    """For `@pytest.mark.parametrize("check", mathmo.checks_for("mine"), ids=str)`."""
    registry, options = Registry(), {name: value for name, value in options.items() if value is not None}
    subject = Subject(
        lambda: problem if isinstance(problem, Problem) else registry.problem(problem, files, options), registry
    )
    return [Check(promise, subject) for promise in PROMISES]


def _arrays(value: Any) -> Iterator[np.ndarray]:
    """The numbers anywhere in plain data."""
    if isinstance(value, Mapping):
        value = [*value.values(), None]
    if isinstance(value, list | tuple) and not all(isinstance(item, int | float | np.number) for item in value):
        for item in value:
            yield from _arrays(item)
    elif (array := np.asarray(value)).dtype.kind in "biuf":
        yield array


def _holds(shown: np.ndarray, answer: np.ndarray) -> bool:
    """Whether the answer is that input, its end, or one of its columns."""
    if answer.size == 1 or shown.ndim == 0:
        return shown.size == answer.size and bool((shown == answer).all())
    if answer.size == 0 or (answer == answer.flat[0]).all():
        return False
    views = [shown[-len(answer) :], *(shown[-len(answer) :].T if shown.ndim == 2 else ())]
    return any(np.array_equal(view, answer) for view in views)


def _spoilt(output: Any, spoil: Callable[[np.ndarray], np.ndarray]) -> Any:
    if isinstance(output, Mapping):
        return {name: _spoilt(value, spoil) for name, value in output.items()}
    if isinstance(output, list) and not all(isinstance(item, int | float) for item in output):
        return [_spoilt(item, spoil) for item in output]
    spoilt = spoil(np.asarray(output))
    return spoilt if isinstance(output, np.ndarray) else spoilt.tolist()
