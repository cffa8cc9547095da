"""Dispatch rules: whenever a machine is idle, it takes the waiting operation that a rule ranks first."""

import numpy as np
from numba import njit

from .shop import Shop, dispatch, earliest_starts, largest, work_after, work_before


@njit
def best_of(
    job: np.ndarray, machine: np.ndarray, time: np.ndarray, priority: np.ndarray, tries: int, noise: float, seed: int
) -> np.ndarray:
    """The first try follows the rule, and the others follow it with noise."""
    np.random.seed(seed)
    best, least, jittered = time, 1 << 62, priority.copy()
    for _ in range(tries):
        start = earliest_starts(job, machine, time, dispatch(job, machine, time, jittered))
        if largest(start + time) < least:
            best, least = start, largest(start + time)
        for operation in range(len(job)):
            jittered[operation] = priority[operation] * (1 + noise * (np.random.random() - 0.5))
    return best


RULES = {
    "most work remaining": lambda shop: work_after(shop) + shop.time,
    "most work afterwards": work_after,
    "shortest first": lambda shop: 1 / shop.time,
    "least progress": lambda shop: (work_after(shop) + shop.time) / (work_before(shop) + shop.time),
}


def solve(
    machines: np.ndarray,
    durations: np.ndarray,
    *,
    rule: str = "most work remaining",
    tries: int = 1,
    noise: float = 0.5,
    seed: int = 0,
) -> np.ndarray:
    shop = Shop(machines, durations)
    priority = RULES[rule](shop).astype(float)
    return shop.schedule(best_of(shop.job, shop.machine, shop.time, priority, tries, float(noise), seed))
