"""Tabu search in the N7 neighbourhood, restarted halfway between good schedules. It stops at a lower bound."""

import numpy as np
from numba import njit

from .bound import lower_bound
from .graph import MACHINE, critical_path, estimate, last_operations, make_graph, move, read_order
from .shop import PROOF, Shop, dispatch, earliest_starts, first_order


@njit
def choose(
    graph: np.ndarray, path: np.ndarray, count: int, slot: np.ndarray, banned: np.ndarray, now: int, record: int
) -> tuple[int, int, int]:
    """The best allowed move that takes an operation to an end of its critical block, or an end inside the block."""
    none = np.uint64(graph.shape[1] - 1)
    best = fallback = (none, none, 0)
    least, last, dice = 1 << 62, 0, np.int64(np.random.random() * (1 << 53))
    while last < count:  # the path runs backwards
        first = last
        while first + 1 < count and graph[MACHINE, path[first]] == path[first + 1]:
            first += 1
        size = first - last
        for pair in range(2 * size - 1):
            early, late = (
                (path[first], path[last + pair]) if pair < size else (path[last + pair - size + 1], path[last])
            )
            # Nothing is gained at the front of the path's first block, or at the back of its last.
            if (first == count - 1 and late != path[last]) or (last == 0 and early != path[first]):
                continue
            for ahead in range(1 if graph[MACHINE + 1, early] == late else 0, 2):
                mover, target = (early, late) if ahead else (late, early)
                value = estimate(graph, mover, target, 0, 1) if ahead else estimate(graph, mover, target, 1, 0)
                if value < 0:
                    continue
                dice = dice * 6364136223846793005 + 1442695040888963407
                value = value << 8 | dice >> 40 & 255  # ties fall at random
                if value < least:
                    x, allowed = mover, True
                    while x != target and allowed:
                        x = graph[MACHINE + ahead, x]
                        allowed = (banned[x, slot[mover]] if ahead else banned[mover, slot[x]]) < now
                    if allowed or value >> 8 < record:
                        best, least = (mover, target, ahead), value
                    elif fallback[0] == none or value & 3 == 0:
                        fallback = (mover, target, ahead)
        last = first + 1
    return fallback if best[0] == none else best


@njit
def descend(
    graph: np.ndarray,
    job_ends: np.ndarray,
    slot: np.ndarray,
    banned: np.ndarray,
    order: np.ndarray,
    moves: int,
    patience: int,
    tenure: int,
    bound: int,
) -> tuple[int, int]:
    """Leaves the best schedule in `order`, and gives its makespan and the number of moves made.

    `banned[x, slot[y]]` is the move until which x may not be put back before y.
    """
    path, record, found = np.empty(len(order), np.uint64), 1 << 62, 0
    for now in range(1, moves + 2):
        count, makespan = critical_path(graph, job_ends, path)
        if makespan < record:
            record, found = makespan, now
            read_order(graph, order)
        mover, target, ahead = choose(graph, path, count, slot, banned, now, record)
        if record <= bound or now - found > patience or mover == len(order):
            break
        x, until = mover, now + tenure + int(np.random.random() * (tenure + 1))
        while x != target:
            x = graph[MACHINE + ahead, x]
            banned[mover if ahead else x, slot[x if ahead else mover]] = until
        move(graph, mover, target, ahead)
    return record, now


def solve(
    machines: np.ndarray,
    durations: np.ndarray,
    *,
    moves_per_operation: float = 100.0,
    tenure: int = 4,
    patience: float = 10.0,
    pool: int = 8,
    seed: int = 0,
) -> np.ndarray:
    shop = Shop(machines, durations)
    arrays, n = (shop.job, shop.machine, shop.time), len(shop.job)
    rng, bound, job_ends = np.random.default_rng(seed), lower_bound(shop), last_operations(shop.job)
    slot = np.argsort(np.argsort(shop.machine, kind="stable")) % np.bincount(shop.machine).max()
    reseed(seed)
    moves, order = round(moves_per_operation * n), first_order(shop)
    elite: list[tuple[int, np.ndarray]] = []
    best: tuple[float, np.ndarray] = (np.inf, order)
    parents: list[int] = []
    while True:
        banned = np.zeros((n, slot.max() + 1), np.int32)
        graph = make_graph(*arrays, order)
        makespan, made = descend(graph, job_ends, slot, banned, order, moves, round(patience * n), tenure, bound)
        found, moves = (makespan, earliest_starts(*arrays, order)), moves - made - 10
        best = min(best, found, key=lambda schedule: schedule[0])
        if moves <= 0 or makespan <= bound:
            PROOF["optimal"] = makespan <= bound
            return shop.schedule(best[1])
        if not parents:
            elite.append(found)
        else:  # a child competes with the parent that it resembles, which keeps the pool varied
            rival = min(parents, key=lambda parent: np.abs(elite[parent][1] - found[1]).sum())
            elite[rival] = min(found, elite[rival], key=lambda schedule: schedule[0])
        if len(elite) < pool:
            parents, order = [], dispatch(*arrays, rng.random(n))
        else:
            parents = rng.choice(pool, 2, replace=False).tolist()
            order = np.argsort(elite[parents[0]][1] + elite[parents[1]][1], kind="stable")


@njit
def reseed(seed: int) -> None:
    np.random.seed(seed)
