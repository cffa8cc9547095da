"""The choices that a search takes. Every budget is a count, so a seed fixes the result on any machine load."""

import math
from dataclasses import dataclass
from numbers import Integral, Real

METHODS = ("hybrid", "tpsr", "sampling", "beam", "greedy")


@dataclass(frozen=True)
class Settings:
    """The defaults from `brevity` on are those of the paper's Table 2."""

    method: str = "hybrid"
    effort: float = 1.0  # Multiplies the hybrid search's work when no fit is exact.
    brevity: float = 0.1  # lambda
    exploration: float = 1.0  # beta
    top_k: int = 3
    rollouts: int = 3
    beam_width: int = 1  # For completing a prefix inside the tree search.
    candidates: int = 10  # Samples or beams of the baselines.
    bags: int = 10
    top_k_cache: bool = True
    sequence_cache: bool = True
    largest: int = 1000  # The most nodes in the hybrid search's recommendation.
    uneven_noise: bool = False  # Whether the hybrid search weights the rows, if the noise grows with the value.

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise ValueError(f"method must be one of {', '.join(METHODS)}, not {self.method!r}.")
        for name in ("effort", "brevity", "exploration"):
            value = getattr(self, name)
            if not isinstance(value, Real) or not 0 <= float(value) < math.inf:
                raise ValueError(f"{name} must be a number, 0 or more, not {value!r}.")
        for name in ("top_k", "rollouts", "beam_width", "candidates", "bags", "largest"):
            value = getattr(self, name)
            if not isinstance(value, Integral) or value < 1:
                raise ValueError(f"{name} must be a whole number, 1 or more, not {value!r}.")
