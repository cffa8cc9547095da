"""What the loop needs from a proposer and a surrogate. Several threads call them at once."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from mathmo.algorithm.history import History, Request
from mathmo.program import Framework, Program


class Proposer(Protocol):
    def frameworks(self, history: History) -> list[Framework]: ...

    def propose(self, request: Request, history: History, rng: np.random.Generator) -> list[Program]:
        """Candidates that have not been evaluated, the most favoured first."""


class Surrogate(Protocol):
    def predict(self, programs: Sequence[Program], history: History, rng: np.random.Generator) -> dict[str, np.ndarray]:
        """Draws of each program's point on the unit scale, by identity. It leaves out those it cannot predict."""
