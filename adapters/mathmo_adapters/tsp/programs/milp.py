"""The Dantzig-Fulkerson-Johnson integer program in Pyomo, solved by HiGHS. Subtours are cut off as they appear."""

import highspy  # noqa: F401 - Pyomo would import it inside the first solve
import numpy as np
import pyomo.environ as pyo
from pyomo.contrib.appsi.solvers import Highs
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components, depth_first_order

from .arcs import PROOF, greedy_order, likely_arcs, whole_costs


def solve(
    distances: np.ndarray,
    coordinates: np.ndarray | None = None,
    *,
    neighbours: int = 0,
    gap: float = 0.0,
    relax_first: bool = True,
    rounds: int = 60,
) -> list[int]:
    n, symmetric = len(distances), np.array_equal(distances, distances.T)
    kept = likely_arcs(distances, neighbours)
    tails, heads = np.nonzero(np.triu(kept) if symmetric else kept)
    costs = whole_costs(distances)[tails, heads].tolist()

    model = pyo.ConcreteModel()
    model.use = pyo.Var(range(len(costs)), domain=pyo.UnitInterval if relax_first else pyo.Binary)
    model.length = pyo.Objective(expr=pyo.quicksum(cost * model.use[arc] for arc, cost in enumerate(costs)))
    model.rules = pyo.ConstraintList()

    def used(arcs: np.ndarray) -> pyo.Expression:
        return pyo.quicksum(model.use[arc] for arc in np.flatnonzero(arcs).tolist())

    for city in range(n):
        if symmetric:
            model.rules.add(used((tails == city) | (heads == city)) == 2)
        else:
            model.rules.add(used(tails == city) == 1)
            model.rules.add(used(heads == city) == 1)

    solver, relaxed = Highs(), relax_first
    solver.config.mip_gap, solver.highs_options = gap, {"threads": 1}
    for _ in range(rounds):
        solver.solve(model)
        chosen = np.array([use.value for use in model.use.values()]) > 1e-4
        graph = coo_array((np.ones(chosen.sum()), (tails[chosen], heads[chosen])), shape=(n, n))
        parts, part_of = connected_components(graph, directed=False)
        if parts == 1 and chosen.sum() == n:
            PROOF["optimal"] = gap == 0 and kept.sum() == n * (n - 1)
            return depth_first_order(graph, 0, directed=not symmetric, return_predecessors=False).tolist()
        if parts == 1 and relaxed:  # the relaxation has given all the cuts that it cheaply can
            model.use.domain, relaxed = pyo.Binary, False
        for part in range(parts if parts > 1 else 0):
            inside = part_of == part
            if (inside[tails] & inside[heads]).any():
                model.rules.add(used(inside[tails] & inside[heads]) <= int(inside.sum()) - 1)
    # Out of rounds: follow the last solution's arcs wherever it can be done.
    guide = distances.copy()
    guide[tails[chosen], heads[chosen]] = -1
    return greedy_order(np.minimum(guide, guide.T) if symmetric else guide)
