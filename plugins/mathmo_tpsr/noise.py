"""Noise that grows with the value, as with an instrument that is good to a percentage."""

import numpy as np

from mathmo_tpsr.tokens import Array

EVIDENCE = 12.0  # Twice the log-likelihood that uneven noise must gain.
FLOORS = 0.5 ** np.arange(0, 30, 0.5)


def row_weights(observed: Array, predicted: Array) -> Array:
    """One over each row's noise, whose variance is a constant plus a multiple of the prediction's square."""
    misses, size = observed - predicted, np.abs(predicted)

    def deviance(weights: Array) -> float:
        return len(weights) * np.log(np.mean((weights * misses) ** 2) + 1e-300) - 2 * np.log(weights).sum()

    even = np.ones(len(observed))
    floors = [floor for floor in FLOORS * size.max() if floor > 0.3 * np.quantile(size, 0.1)]
    uneven = min((floor / np.hypot(size, floor) for floor in floors), key=deviance, default=even)
    return uneven if deviance(uneven) < deviance(even) - EVIDENCE else even
