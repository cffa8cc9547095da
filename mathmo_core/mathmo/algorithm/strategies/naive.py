"""The ablation MATHMO-NAIVE (B.5): independent samples, with no feedback and no surrogate."""

from collections.abc import Sequence

import numpy as np

from mathmo.algorithm.history import History, Request
from mathmo.program import Framework


def choose(frameworks: Sequence[Framework], history: History, rng: np.random.Generator) -> list[Request]:
    return [Request(operation="sample", screened=False)]
