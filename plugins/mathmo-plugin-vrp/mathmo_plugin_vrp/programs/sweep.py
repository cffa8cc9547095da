"""The sweep method: fill vehicles by the stops' angle about the depot, and route each by cheapest insertion."""

from itertools import pairwise

import numpy as np
from numba import njit

from .units import whole_loads


def angles(distances: np.ndarray) -> np.ndarray:
    """From the distances to the depot and to two far stops, since a program is given no coordinates."""
    radius, east = distances[0] ** 2, distances[0].argmax()
    x = (radius + radius[east] - distances[east] ** 2) / (2 * distances[0, east] or 1)
    north = (radius - x**2).argmax()
    y = (radius + radius[north] - distances[north] ** 2) / 2 - x * x[north]
    return np.arctan2(y / (max(radius[north] - x[north] ** 2, 0) ** 0.5 or 1), x)


@njit
def fill(d: np.ndarray, demands: np.ndarray, capacity: int, stops: np.ndarray) -> tuple[float, np.ndarray]:
    """The length, and the routes one after another between 0s."""
    walk, begin, end, load, length = np.zeros(2 * len(d) + 1, np.int64), 0, 1, 0, 0.0
    for stop in stops:
        if load + demands[stop] > capacity:
            begin, end, load = end, end + 1, 0
        least, place = np.inf, end
        for index in range(begin, end):
            detour = d[walk[index], stop] + d[stop, walk[index + 1]] - d[walk[index], walk[index + 1]]
            if detour < least:
                least, place = detour, index + 1
        for index in range(end, place, -1):
            walk[index] = walk[index - 1]
        walk[place], end, load, length = stop, end + 1, load + demands[stop], length + least
    return length, walk[: end + 1]


def solve(distances: np.ndarray, demands: np.ndarray, capacity: float, *, starts: int = 1) -> list[list[int]]:
    stops, loads = np.argsort(angles(distances)[1:]) + 1, whole_loads(demands, capacity)
    tries = (fill(distances, *loads, np.roll(stops, turn * len(stops) // starts)) for turn in range(starts))
    walk = min(tries, key=lambda each: each[0])[1]
    ends = np.flatnonzero(walk == 0).tolist()
    return [walk[begin + 1 : end].tolist() for begin, end in pairwise(ends)]
