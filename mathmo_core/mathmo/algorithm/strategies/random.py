"""The ablation MATHMO-RAN (5.2): a framework at random, and then the same lower level."""

from collections.abc import Sequence

import numpy as np

from mathmo.algorithm.history import History, Request
from mathmo.program import Framework


def choose(frameworks: Sequence[Framework], history: History, rng: np.random.Generator) -> list[Request]:
    return [Request(frameworks[int(rng.integers(len(frameworks)))])]
