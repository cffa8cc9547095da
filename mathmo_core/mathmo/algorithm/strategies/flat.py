"""The ablation MATHMO-FLAT (5.2): no upper level, so the lower one ranges over every framework."""

from collections.abc import Sequence

import numpy as np

from mathmo.algorithm.history import History, Request
from mathmo.program import Framework


def choose(frameworks: Sequence[Framework], history: History, rng: np.random.Generator) -> list[Request]:
    return [Request()]
