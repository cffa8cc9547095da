"""Simulated annealing with 2-opt and single-city moves towards near cities. It needs a symmetric matrix."""

import numpy as np
from numba import njit

from .moves import candidates, copy, flip, make_tour, step
from .tours import nearest_neighbour_tour, tour_length


@njit
def anneal(d: np.ndarray, sweeps: int, heat: float, cooling: float, neighbours: int, seed: int) -> np.ndarray:
    np.random.seed(seed)
    n, order = len(d), nearest_neighbour_tour(d, seed % len(d))
    near, cost = candidates(d, neighbours)
    tour, length = make_tour(order), tour_length(d, order)
    best, best_length = tour.copy(), length
    for sweep in range(sweeps):
        temperature = heat * cooling ** (sweep / sweeps) * best_length / n
        for city in order:
            dice = int(np.random.random() * 4 * (neighbours + 2))
            forward, target = dice & 1 == 1, near[city, dice >> 2]
            after, beyond, behind = (
                step(tour, city, forward),
                step(tour, target, forward),
                step(tour, city, not forward),
            )
            if cost[city, dice >> 2] == np.inf or target == after or target == behind:  # noqa: SIM109
                continue
            if dice & 2:
                change = d[city, target] + d[after, beyond] - d[city, after] - d[target, beyond]
            else:
                change = d[city, target] + d[city, beyond] - d[target, beyond]
                change += d[behind, after] - d[behind, city] - d[city, after]
            if change > 0 and (change > 10 * temperature or change > -temperature * np.log(np.random.random())):
                continue
            flip(tour, city, after, target)
            if not dice & 2:
                flip(tour, behind, city, after)
            length += change
        if length < best_length:
            best_length = length
            copy(tour, best)
    return best[:n]


def solve(
    distances: np.ndarray,
    coordinates: np.ndarray | None = None,
    *,
    sweeps: int = 1000,
    heat: float = 0.3,
    cooling: float = 0.1,
    neighbours: int = 5,
    seed: int = 0,
) -> np.ndarray:
    return anneal(np.ascontiguousarray(distances, dtype=float), sweeps, float(heat), float(cooling), neighbours, seed)
