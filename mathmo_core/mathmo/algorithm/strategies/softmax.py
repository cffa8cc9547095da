"""Drawing in proportion to the exponential of a score."""

import numpy as np


def draw(scores: np.ndarray, count: int, rng: np.random.Generator) -> list[int]:
    """Without replacement, by the Gumbel trick."""
    return np.argsort(-scores - rng.gumbel(size=len(scores)))[:count].tolist()
