"""Insertion: grow a round trip by putting one city at a time where it adds the least."""

import numpy as np
from numba import njit


@njit
def grow(distances: np.ndarray, preference: int, seed: int) -> np.ndarray:
    """Takes the city farthest from the tour if `preference` is 1, the nearest if -1, and any if 0."""
    np.random.seed(seed)
    n = len(distances)
    cities, after, leg, away = np.arange(n), np.zeros(n, np.int64), np.zeros(n), distances[0].copy()
    for size in range(1, n):  # the first `size` cities are on the tour
        pick = size if preference else np.random.randint(size, n)
        for place in range(size, n if preference else 0):
            away[cities[place]] = min(away[cities[place]], distances[cities[size - 1], cities[place]])
            if preference * (away[cities[place]] - away[cities[pick]]) > 0:
                pick = place
        cities[size], cities[pick] = cities[pick], cities[size]
        city, least, host = cities[size], np.inf, 0
        for other in cities[:size]:
            detour = distances[other, city] + distances[city, after[other]] - leg[other]
            if detour < least:
                least, host = detour, other
        after[city], after[host] = after[host], city
        leg[host], leg[city] = distances[host, city], distances[city, after[city]]
    for place in range(1, n):
        cities[place] = after[cities[place - 1]]
    return cities


def solve(
    distances: np.ndarray, coordinates: np.ndarray | None = None, *, take: str = "farthest", seed: int = 0
) -> np.ndarray:
    return grow(np.ascontiguousarray(distances, dtype=float), {"farthest": 1, "random": 0, "nearest": -1}[take], seed)
