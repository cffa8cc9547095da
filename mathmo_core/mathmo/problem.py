"""A problem: instances of a kind, some for the search and some sealed for the test."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from mathmo import wire
from mathmo.errors import InputError
from mathmo.objective import SECONDS, Objective, Rule

if TYPE_CHECKING:
    import pandas as pd

    from mathmo.family import Family
    from mathmo.program import Program
    from mathmo.structure import Picture, Structure
    from mathmo.trial import Scores


@dataclass(frozen=True, eq=False)
class Instance:
    """One case to solve, such as a map, a fold or a forecast origin.

    A program gets `solve(*inputs.values())`. With a `query` it is a fitted model instead: one process runs
    `fit(*inputs.values())`, and another runs `predict(fitted, *query.values())`. `answers` never leave the host.
    `optimum` is the best possible value of the first objective, where that is known. For `apply` to use the stored
    fit, a kind reads a file as a query with no inputs.
    """

    inputs: Mapping[str, Any]
    answers: Any = None
    query: Mapping[str, Any] | None = None
    name: str = ""
    optimum: float | None = None

    @cached_property
    def fingerprint(self) -> str:
        """A hash of everything that a program sees."""
        digest = hashlib.sha256()
        for part in wire.encode([dict(self.inputs), dict(self.query or {})]):
            digest.update(part)
        return digest.hexdigest()


@dataclass(frozen=True)
class Outcome:
    """What one model gave for some instances: its checked outputs and its fitted states."""

    instances: Sequence[Instance]
    outputs: Sequence[Any]
    fitted: Sequence[Any]
    searched: Scores | None = None
    """The model's search scores, once it has them."""


@dataclass(frozen=True, eq=False)
class Kind:
    """An input and output contract. Families match on its name, so they serve every problem of the kind."""

    name: str
    contract: str
    """The functions that a program must define, their arguments and what they return, in words."""
    objectives: Sequence[Objective]
    check: Callable[[Instance, Any], Any] = lambda instance, output: output
    """Raises `Infeasible`, or returns the output in the form that is scored and stored."""
    stand_in: Callable[[Instance, np.random.Generator], Instance] | None = None
    """Makes up a small instance with the types of the given one and none of its values, to warm programs up on."""
    score: Callable[[Outcome], Scores] | None = None
    """Scores all outputs together, for objectives that are no mean over instances. Vetoes by raising `Infeasible`."""
    read: Callable[..., Instance] | None = None
    """`read(file, **problem.context)` makes the instance that `apply` solves."""
    table: Callable[[Outcome], pd.DataFrame] | None = None
    """Lays the output for that one instance out as the table that `apply` writes."""
    describe: Callable[[Outcome], Structure | None] = lambda outcome: None
    """The equations or rules of the last instance's fit."""
    pictures: Callable[[Outcome], Sequence[Picture]] = lambda outcome: ()
    export: Callable[..., str] | None = None
    """`export(code, fitted, structure, **problem.context)` gives the file to export, with its own words on usage."""
    adopt: Callable[[Instance], Instance] = lambda instance: instance
    """Checks an instance that a user made, and puts its inputs in the contract's order and types."""
    packages: Sequence[str] = ("numpy", "scipy", "numba")
    rule: Rule | None = None
    also: Mapping[str, Rule] = field(default_factory=dict)
    """Other models to point out, from among all that work, by what to call them."""
    shown: Sequence[str] = ()
    """Measures that get a column in the summary."""
    seconds: float = 30.0
    iterations: int | None = None
    """With no budget given, the built-in search ends after `seconds` or this many trials, whichever comes first."""

    def __post_init__(self) -> None:
        names = [objective.name for objective in self.objectives]
        if not names or len(set(names)) < len(names):
            raise InputError(f"The kind {self.name!r} needs at least one objective, and no two with the same name.")
        for objective in self.objectives:
            if objective != SECONDS and not (objective.measure or objective.criterion or self.score):
                raise InputError(f"The objective {objective.name!r} needs a measure(instance, output).")

    @property
    def recommendation(self) -> Rule:
        """The kind's own rule, or else the best on the second objective among the best on the first."""
        first, *others = (objective.name for objective in self.objectives)
        return self.rule or Rule(first, others[0] if others else None)


@dataclass(frozen=True, eq=False)
class Problem:
    """What a run searches models for. An LLM is sent the description, so it may name columns but no values."""

    name: str
    description: str
    kind: Kind
    search: Sequence[Instance]
    test: Sequence[Instance] = ()
    packages: Sequence[str] | None = None
    """What programs may import beside the standard library. By default, the kind's packages."""
    families: Sequence[Family] = ()
    baselines: Sequence[Program] = ()
    """Like `families`, these add to the ones that plugins register."""
    context: Mapping[str, Any] = field(default_factory=dict)
    """Plain data that the run keeps for reading new files the same way."""
    notes: Sequence[str] = ()
    """What was understood from the user's files. A run opens by saying so."""

    def __post_init__(self) -> None:
        if not isinstance(self.kind, Kind):
            raise InputError(f"The kind of {self.name!r} must be a Kind. For a known one, pass mathmo.kind('tsp').")
        if not self.search:
            raise InputError(f"The problem {self.name!r} has no instance to search on.")
        if not all(isinstance(instance, Instance) for instance in [*self.search, *self.test]):
            raise InputError(f"Each instance of {self.name!r} must be an Instance({{'argument': value}}).")
        for split in ("search", "test"):
            object.__setattr__(self, split, [self.kind.adopt(instance) for instance in getattr(self, split)])

    @property
    def allowed(self) -> frozenset[str]:
        return frozenset(self.kind.packages if self.packages is None else self.packages)

    @cached_property
    def stand_in(self) -> Instance | None:
        return self.kind.stand_in(self.search[0], np.random.default_rng(0)) if self.kind.stand_in else None
