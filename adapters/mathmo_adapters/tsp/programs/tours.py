import numpy as np
from numba import njit


@njit
def nearest_neighbour_tour(distances: np.ndarray, start: int) -> np.ndarray:
    n = len(distances)
    order = np.empty(n, np.uint32)
    for place in range(n):
        order[place] = (start + place) % n
    for place in range(1, n):  # the cities from `place` on are the unvisited ones
        row, best = distances[order[place - 1]], place
        for other in range(place + 1, n):
            if row[order[other]] < row[order[best]]:
                best = other
        order[place], order[best] = order[best], order[place]
    return order


@njit
def tour_length(distances: np.ndarray, order: np.ndarray) -> float:
    total = distances[order[-1], order[0]]
    for place in range(1, len(order)):
        total += distances[order[place - 1], order[place]]
    return total
