"""A circuit constraint over arcs, solved by CP-SAT within a budget of deterministic time."""

import numpy as np
from ortools.sat.python import cp_model

from .arcs import PROOF, greedy_order, likely_arcs, whole_costs


def solve(
    distances: np.ndarray,
    coordinates: np.ndarray | None = None,
    *,
    neighbours: int = 8,
    effort: float = 0.3,
    linearization: int = 1,
    seed: int = 0,
) -> list[int]:
    n, costs, order = len(distances), whole_costs(distances), greedy_order(distances)
    model = cp_model.CpModel()
    use = {(i, j): model.new_bool_var("") for i, j in np.argwhere(likely_arcs(distances, neighbours)).tolist()}
    model.add_circuit([(i, j, arc) for (i, j), arc in use.items()])
    model.minimize(cp_model.LinearExpr.weighted_sum(list(use.values()), [int(costs[pair]) for pair in use]))
    after = dict(zip(order, [*order[1:], 0], strict=True))
    for (i, j), arc in use.items():
        model.add_hint(arc, after[i] == j)

    solver = cp_model.CpSolver()
    solver.parameters.num_workers, solver.parameters.random_seed = 1, seed
    solver.parameters.max_deterministic_time, solver.parameters.linearization_level = effort, linearization
    status = solver.solve(model)
    PROOF["optimal"] = status == cp_model.OPTIMAL and len(use) == n * (n - 1)
    if status in (cp_model.OPTIMAL, cp_model.FEASIBLE):
        after = {i: j for (i, j), arc in use.items() if solver.value(arc)}
    for place in range(1, n):
        order[place] = after[order[place - 1]]
    return order
