"""A trial: a program and how it did. Failure is a status, never a number."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

from mathmo.program import Program
from mathmo.structure import Equation, Picture, Structure

Status = Literal["ok", "error", "timeout", "memory", "forbidden", "infeasible", "unusable"]


@dataclass(frozen=True)
class Scores:
    """The objectives' values, further measures that are only shown, and standard errors of either, all by name."""

    values: dict[str, float] = field(default_factory=dict)
    measures: dict[str, float] = field(default_factory=dict)
    errors: dict[str, float] = field(default_factory=dict)
    by_instance: dict[str, list[float]] = field(default_factory=dict)
    """Values on each instance, or on each of some fixed groups of rows, so that models can be compared in pairs."""
    kept: dict[str, Any] = field(default_factory=dict)
    """Plain data for the kind's own later use, such as the errors that intervals are made from."""

    @property
    def everything(self) -> dict[str, float]:
        return self.values | self.measures


@dataclass(frozen=True)
class Result:
    """One program on one split."""

    status: Status
    error: str = ""
    cause: str = ""
    """The part of the error that cannot quote data."""
    scores: Scores = field(default_factory=Scores)
    structure: Structure | None = None
    proved: list[bool] = field(default_factory=list)
    """For each instance, whether a built-in solver proved its answer optimal."""
    setup_seconds: float = 0.0
    """What imports and compiling cost on a cold start."""
    wall_seconds: float = 0.0
    worker: str = ""
    """The address of the Dask worker that ran it, if one did."""


@dataclass(frozen=True)
class Evaluation:
    """A result with what is too bulky to keep in memory."""

    result: Result
    outputs: Sequence[Any] = ()
    fitted: Sequence[Any] = ()
    pictures: Sequence[Picture] = ()


@dataclass(frozen=True)
class Trial:
    id: str
    number: int
    """Counts the trials of its origin from 1. Baselines are 0."""
    program: Program
    search: Result
    test: Result | None = None
    predicted: dict[str, float] | None = None
    """What the surrogate expected."""
    elapsed: float = 0.0
    """Seconds of search before it finished."""
    repairs: int = 0

    @property
    def status(self) -> Status:
        return self.search.status

    @cached_property
    def ok(self) -> bool:
        return self.status == "ok"

    @cached_property
    def scores(self) -> dict[str, float]:
        return self.search.scores.values

    @property
    def measures(self) -> dict[str, float]:
        return self.search.scores.measures

    @property
    def test_scores(self) -> dict[str, float] | None:
        return self.test.scores.values if self.test and self.test.status == "ok" else None

    @property
    def structure(self) -> Structure | None:
        """Of the fit that `apply` and `export` use, which is the last to be scored."""
        return (self.test if self.test and self.test_scores else self.search).structure

    @property
    def equations(self) -> list[Equation]:
        """Each has `sympy()` and `latex()`."""
        return self.structure.equations if self.structure else []

    def with_score(self, name: str, value: float) -> "Trial":
        def changed(result: Result) -> Result:
            return replace(result, scores=replace(result.scores, values=result.scores.values | {name: value}))

        return replace(self, search=changed(self.search), test=self.test and changed(self.test))

    def as_json(self, on_front: bool) -> dict[str, Any]:
        """The form that `show --json` and `evaluate --json` print."""
        return {
            "id": self.id,
            "framework": self.program.framework,
            "origin": self.program.origin,
            "status": self.status,
            "error": self.search.error or None,
            "on_front": on_front,
            "scores": self.scores,
            "test_scores": self.test_scores,
            "measures": self.measures,
            "test_measures": self.test and self.test.scores.measures,
            "standard_errors": self.search.scores.errors,
            "setup_seconds": self.search.setup_seconds,
            "settings": dict(self.program.settings),
            "explanation": self.program.explanation,
            "equations": self.structure and self.structure.text,
            "parameters": self.structure and self.structure.parameters,
            "predicted": self.predicted,
            "repairs": self.repairs,
        }
