"""The savings method of Clarke and Wright, over each stop's nearest neighbours. `shape` weighs the joining edge."""

import numpy as np

from .joining import routes_of, savings_walk
from .units import whole_loads


def solve(
    distances: np.ndarray, demands: np.ndarray, capacity: float, *, shape: float = 1.0, neighbours: int = 20
) -> list[list[int]]:
    return routes_of(savings_walk(distances, *whole_loads(demands, capacity), shape, neighbours))
