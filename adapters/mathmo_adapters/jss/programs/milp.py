"""Manne's disjunctive integer program in Pyomo, solved by HiGHS for one window of a schedule at a time."""

import itertools

import highspy  # noqa: F401 - Pyomo would import it inside the first solve
import numpy as np
import pyomo.environ as pyo
from pyomo.contrib.appsi.base import TerminationCondition
from pyomo.contrib.appsi.solvers import Highs

from .shop import PROOF, Shop, earliest_starts, first_order


def reorder(shop: Shop, order: np.ndarray, first: int, end: int, nodes: int) -> tuple[np.ndarray, bool]:
    """The best order of the operations in these places, with the rest kept as they are, and whether it is proved."""
    window, time = sorted(order[first:end].tolist()), shop.time.tolist()
    ends = earliest_starts(shop.job, shop.machine, shop.time, order) + shop.time
    tails = earliest_starts(shop.job, shop.machine, shop.time, order[::-1].copy()) + shop.time
    horizon = int(ends.max())

    def longest(reach: np.ndarray, others: np.ndarray, operation: int) -> int:
        linked = (shop.job[others] == shop.job[operation]) | (shop.machine[others] == shop.machine[operation])
        return int(reach[others[linked]].max(initial=0))

    model = pyo.ConcreteModel()
    model.start = pyo.Var(window, bounds=lambda _, operation: (longest(ends, order[:first], operation), horizon))
    model.makespan = pyo.Var(bounds=(0, horizon))
    model.before, model.rules = pyo.VarList(domain=pyo.Binary), pyo.ConstraintList()
    model.objective = pyo.Objective(expr=model.makespan)
    for one in window:
        model.rules.add(model.start[one] + time[one] + longest(tails, order[end:], one) <= model.makespan)
    for one, other in itertools.combinations(window, 2):
        if shop.job[one] == shop.job[other]:
            model.rules.add(model.start[one] + time[one] <= model.start[other])
        elif shop.machine[one] == shop.machine[other]:
            before = model.before.add()
            model.rules.add(model.start[one] + time[one] <= model.start[other] + horizon * (1 - before))
            model.rules.add(model.start[other] + time[other] <= model.start[one] + horizon * before)

    solver = Highs()
    solver.config.load_solution, solver.config.mip_gap = False, 0
    solver.highs_options = {"threads": 1, "mip_max_nodes": nodes}
    result = solver.solve(model)
    if result.best_feasible_objective is None:
        return order, False
    result.solution_loader.load_vars()
    # Sorting on starts that HiGHS gives only to a tolerance must never put a job's own operations out of order.
    starts = np.array([model.start[operation].value for operation in window])
    ranked, improved = np.array(window)[np.argsort(starts, kind="stable")], order.copy()
    improved[first:end][np.argsort(shop.job[ranked], kind="stable")] = window
    makespan = (earliest_starts(shop.job, shop.machine, shop.time, improved) + shop.time).max()
    proved = result.termination_condition == TerminationCondition.optimal and makespan < model.makespan.value + 0.5
    return (improved if makespan <= horizon else order), proved


def solve(machines: np.ndarray, durations: np.ndarray, *, window: int = 20, nodes: int = 100) -> np.ndarray:
    shop = Shop(machines, durations)
    order = first_order(shop)
    for first in range(0, len(order), window):
        order, proved = reorder(shop, order, first, first + window, nodes)
    PROOF["optimal"] = proved and window >= len(order)
    return shop.schedule(earliest_starts(shop.job, shop.machine, shop.time, order))
