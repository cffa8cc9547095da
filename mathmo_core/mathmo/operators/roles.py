"""The three roles in the loop. Each has a built-in and an LLM implementation, and several threads call it at once."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from mathmo.algorithm.history import History, Request
from mathmo.objective import Objective
from mathmo.program import Framework, Program
from mathmo.structure import Structure
from mathmo.trial import Result, Trial


class Proposer(Protocol):
    def frameworks(self, history: History) -> list[Framework]:
        """Those that the iteration may choose from."""

    def propose(self, request: Request, history: History, rng: np.random.Generator) -> list[Program]:
        """Candidates that have not been evaluated, the most favoured first."""

    def repair(self, program: Program, failure: Result) -> Program | None:
        """Another try at a program that failed."""

    def excuse(self, history: History) -> str | None:
        """Why the iteration got nothing new, or None if that means the framework is exhausted."""


class Surrogate(Protocol):
    def predict(self, programs: Sequence[Program], history: History, rng: np.random.Generator) -> dict[str, np.ndarray]:
        """Draws of each program's point on the unit scale, by identity. It leaves out those it cannot predict."""


class Judge(Protocol):
    def score(self, objective: Objective, program: Program, structure: Structure | None) -> float:
        """How often, from 0 to 1, the model is preferred to those of a fixed reference set."""

    def against(self, references: Sequence[Trial]) -> "Judge":
        """The same judge with another reference set."""
