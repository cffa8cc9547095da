"""Intervals that may not overlap on a machine, solved by CP-SAT from a dispatched schedule."""

import numpy as np
from ortools.sat.python import cp_model

from .shop import PROOF, Shop, earliest_starts, first_order


def formulate(shop: Shop, hint: np.ndarray) -> tuple[cp_model.CpModel, list[cp_model.IntVar]]:
    times, horizon = shop.time.tolist(), int((hint + shop.time).max())
    model = cp_model.CpModel()
    starts = [model.new_int_var(0, horizon - time, "") for time in times]
    makespan = model.new_int_var(0, horizon, "makespan")
    for operation, (start, time) in enumerate(zip(starts, times, strict=True)):
        continues = operation + 1 < len(times) and shop.job[operation + 1] == shop.job[operation]
        model.add(start + time <= (starts[operation + 1] if continues else makespan))
        model.add_hint(start, int(hint[operation]))
    for machine in np.unique(shop.machine):
        here = np.flatnonzero(shop.machine == machine)
        model.add_no_overlap([model.new_fixed_size_interval_var(starts[each], times[each], "") for each in here])
    model.add_hint(makespan, horizon)
    model.minimize(makespan)
    return model, starts


def solve(
    machines: np.ndarray,
    durations: np.ndarray,
    *,
    effort: float = 0.1,
    linearization: int = 0,
    probing: int = 2,
    seed: int = 0,
) -> np.ndarray:
    shop = Shop(machines, durations)
    hint = earliest_starts(shop.job, shop.machine, shop.time, first_order(shop))
    model, starts = formulate(shop, hint)
    solver = cp_model.CpSolver()
    solver.parameters.num_workers, solver.parameters.random_seed = 1, seed
    solver.parameters.linearization_level, solver.parameters.cp_model_probing_level = linearization, probing
    solver.parameters.max_deterministic_time = effort
    solver.parameters.max_time_in_seconds = 15  # only large shops reach it
    status = solver.solve(model)
    PROOF["optimal"] = status == cp_model.OPTIMAL
    solved = status in (cp_model.OPTIMAL, cp_model.FEASIBLE)
    return shop.schedule(np.array([solver.value(start) for start in starts]) if solved else hint)
