"""Nearest neighbour: always go to the closest unvisited city. Keeps the best of several starting cities."""

import numpy as np
from numba import njit

from .tours import nearest_neighbour_tour, tour_length


@njit
def best_start(distances: np.ndarray, starts: int) -> np.ndarray:
    best = nearest_neighbour_tour(distances, np.int64(0))
    for attempt in range(1, starts):
        order = nearest_neighbour_tour(distances, attempt * len(distances) // starts)
        if tour_length(distances, order) < tour_length(distances, best):
            best = order
    return best


def solve(distances: np.ndarray, coordinates: np.ndarray | None = None, *, starts: int = 1) -> np.ndarray:
    return best_start(np.ascontiguousarray(distances, dtype=float), starts)
