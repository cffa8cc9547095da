"""The single-commodity flow model of Gavish and Graves, solved by HiGHS through SciPy. For a few stops only."""

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp

from .units import whole_costs, whole_loads

PROOF: dict[str, bool] = {}
"""`PROOF["optimal"]` says whether the last routes were proved to be the shortest."""


def solve(distances: np.ndarray, demands: np.ndarray, capacity: float, *, nodes: int = 1000) -> list[list[int]]:
    n, (whole, limit) = len(demands), whole_loads(demands, capacity)
    loads = (whole + 0.5 / n) / (limit + 0.5)  # a sliver more each, so that stops with no demand cannot form a loop
    loads[0] = 0
    tails, heads = np.nonzero(~np.eye(n, dtype=bool))
    leaving, entering = (sparse.eye_array(n, format="csr")[1:, ends] for ends in (tails, heads))
    each = sparse.eye_array(len(tails))
    # The variables are each arc's use, and then the load that it carries.
    rules = [
        LinearConstraint(sparse.hstack([sparse.vstack([leaving, entering]), 0 * sparse.vstack([leaving] * 2)]), 1, 1),
        LinearConstraint(sparse.hstack([0 * leaving, entering - leaving]), loads[1:], loads[1:]),
        LinearConstraint(sparse.hstack([sparse.diags_array(loads[tails] - 1), each]), ub=0),
        LinearConstraint(sparse.hstack([sparse.diags_array(-loads[heads]), each]), lb=0),
        LinearConstraint(np.r_[tails == 0, 0 * tails], lb=np.ceil(whole.sum() / limit)),
    ]
    costs = distances * (whole_costs(distances).max() / (distances.max() or 1))
    result = milp(
        np.r_[costs[tails, heads], 0 * tails],
        integrality=np.repeat([1, 0], len(tails)),
        bounds=Bounds(0, 1),
        constraints=rules,
        options={"node_limit": nodes, "mip_rel_gap": 0},
    )
    if result.x is None:
        raise RuntimeError("HiGHS found no routes within its limit of nodes")
    used = result.x[: len(tails)] > 0.5
    after = dict(zip(tails[used].tolist(), heads[used].tolist(), strict=True))
    routes = [[first] for first in heads[used & (tails == 0)].tolist()]
    for route in routes:
        while after[route[-1]]:
            route.append(after[route[-1]])
    PROOF["optimal"] = result.status == 0
    return routes
