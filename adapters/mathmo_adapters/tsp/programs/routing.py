"""The OR-Tools routing solver: a first tour, then local search under a metaheuristic."""

import numpy as np
from ortools.constraint_solver import pywrapcp, routing_enums_pb2

from .arcs import greedy_order, whole_costs


def solve(
    distances: np.ndarray,
    coordinates: np.ndarray | None = None,
    *,
    first: str = "PATH_CHEAPEST_ARC",
    metaheuristic: str = "GREEDY_DESCENT",
    solutions_per_city: float = 4.0,
    most_seconds: int = 15,
) -> list[int]:
    n = len(distances)
    manager = pywrapcp.RoutingIndexManager(n, 1, 0)
    routing = pywrapcp.RoutingModel(manager)
    routing.SetArcCostEvaluatorOfAllVehicles(routing.RegisterTransitMatrix(whole_costs(distances).tolist()))
    parameters = pywrapcp.DefaultRoutingSearchParameters()
    parameters.first_solution_strategy = getattr(routing_enums_pb2.FirstSolutionStrategy, first)
    if n > 5:  # on fewer cities a metaheuristic finds too few tours ever to reach its limit
        parameters.local_search_metaheuristic = getattr(routing_enums_pb2.LocalSearchMetaheuristic, metaheuristic)
    parameters.solution_limit = max(1, round(solutions_per_city * n))
    parameters.time_limit.seconds = most_seconds  # only large maps reach it
    solution = routing.SolveWithParameters(parameters)
    if solution is None:
        return greedy_order(distances)
    indices = [routing.Start(0)]
    for _ in range(n - 1):
        indices.append(solution.Value(routing.NextVar(indices[-1])))
    return [manager.IndexToNode(index) for index in indices]
