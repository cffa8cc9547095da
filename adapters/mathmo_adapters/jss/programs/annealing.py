"""Simulated annealing that swaps neighbours on the critical path, after van Laarhoven, Aarts and Lenstra."""

import numpy as np
from numba import njit

from .graph import MACHINE, critical_path, estimate, last_operations, make_graph, move, read_order
from .shop import Shop, earliest_starts, first_order


@njit
def anneal(
    graph: np.ndarray, job_ends: np.ndarray, order: np.ndarray, moves: int, hot: float, cooling: float, seed: int
) -> None:
    np.random.seed(seed)
    path, record, changed = np.empty(len(order), np.uint64), 1 << 62, True
    for now in range(moves):
        if changed:
            count, makespan = critical_path(graph, job_ends, path)
            if makespan < record:
                record = makespan
                read_order(graph, order)
        late = path[int(np.random.random() * count)]
        early, changed = graph[MACHINE, late], False
        if early != len(order):
            value = estimate(graph, early, late, 0, 1)
            changed = 0 <= value <= makespan - hot * cooling ** (now / moves) * np.log(1 - np.random.random())
        if changed:
            move(graph, early, late, np.int64(1))


def solve(
    machines: np.ndarray,
    durations: np.ndarray,
    *,
    moves_per_operation: float = 200.0,
    heat: float = 0.5,
    cooling: float = 0.1,
    seed: int = 0,
) -> np.ndarray:
    shop = Shop(machines, durations)
    arrays, order = (shop.job, shop.machine, shop.time), first_order(shop)
    moves, hot = round(moves_per_operation * len(order)), heat * shop.time.mean()
    anneal(make_graph(*arrays, order), last_operations(shop.job), order, moves, hot, float(cooling), seed)
    return shop.schedule(earliest_starts(*arrays, order))
