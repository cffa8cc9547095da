"""The OR-Tools routing solver with a dimension for load, under guided local search."""

import numpy as np
from ortools.constraint_solver import pywrapcp, routing_enums_pb2

from .units import whole_costs, whole_loads


def solve(
    distances: np.ndarray,
    demands: np.ndarray,
    capacity: float,
    *,
    first: str = "PARALLEL_SAVINGS",
    solutions_per_stop: float = 8.0,
    most_seconds: float = 15,
) -> list[list[int]]:
    n, (loads, limit) = len(demands), whole_loads(demands, capacity)
    vehicles = min(
        n - 1, int(loads.sum() / limit * 1.2) + int((loads > limit / 3).sum()) + 3
    )  # spare ones slow it down
    manager = pywrapcp.RoutingIndexManager(n, vehicles, 0)
    routing = pywrapcp.RoutingModel(manager)
    routing.SetArcCostEvaluatorOfAllVehicles(routing.RegisterTransitMatrix(whole_costs(distances).tolist()))
    routing.AddDimension(routing.RegisterUnaryTransitVector(loads.tolist()), 0, limit, True, "load")
    parameters = pywrapcp.DefaultRoutingSearchParameters()
    parameters.first_solution_strategy = getattr(routing_enums_pb2.FirstSolutionStrategy, first)
    if n > 8:  # with fewer stops it finds too few solutions ever to reach its limit
        parameters.local_search_metaheuristic = routing_enums_pb2.LocalSearchMetaheuristic.GUIDED_LOCAL_SEARCH
    parameters.solution_limit = max(1, round(solutions_per_stop * n))
    parameters.time_limit.FromMilliseconds(round(1000 * most_seconds))  # only large instances reach it
    if (solution := routing.SolveWithParameters(parameters)) is None:
        raise RuntimeError("OR-Tools found no routes")
    routes: list[list[int]] = [[] for _ in range(vehicles)]
    for vehicle, route in enumerate(routes):
        index = routing.Start(vehicle)
        while not routing.IsEnd(index := solution.Value(routing.NextVar(index))):
            route.append(manager.IndexToNode(index))
    return [route for route in routes if route]
