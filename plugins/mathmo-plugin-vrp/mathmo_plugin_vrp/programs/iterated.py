"""The iterated local search of PyVRP."""

from typing import Any

import numpy as np
import pyvrp
from pyvrp.stop import MaxIterations

from .units import whole_costs, whole_loads


def solve(
    distances: np.ndarray, demands: np.ndarray, capacity: float, *, rounds: int = 1000, seed: int = 0
) -> list[list[int]]:
    n, (loads, limit) = len(demands), whole_loads(demands, capacity)
    costs: Any = whole_costs(distances)
    data = pyvrp.ProblemData(
        locations=[pyvrp.Location(0, 0) for _ in range(n)],
        clients=[pyvrp.Client(stop, delivery=[int(loads[stop])]) for stop in range(1, n)],
        depots=[pyvrp.Depot(0)],
        vehicle_types=[pyvrp.VehicleType(n - 1, capacity=[limit])],
        distance_matrices=[costs],
        duration_matrices=[np.zeros_like(costs)],
    )
    best = pyvrp.solve(data, MaxIterations(rounds), seed, collect_stats=False).best
    routes: list[list[int]] = []
    for route in best.routes():
        routes.append([])
        for stop in (visit.idx + 1 for visit in route if visit.is_client()):
            if loads[routes[-1]].sum() + loads[stop] > limit:  # a short search may end with a route overloaded
                routes.append([])
            routes[-1].append(stop)
    return routes
