"""Chained Lin-Kernighan: chains of 3-opt moves over neighbour lists, kicked by double bridges.

The 3-opt moves include every 2-opt and Or-opt move. An asymmetric matrix gets only the move that reverses nothing.
"""

import numpy as np
from numba import njit

from .moves import candidates, copy, flip, is_symmetric, make_tour, step, steps_between
from .tours import nearest_neighbour_tour, tour_length

TWO_OPT, TWO_FLIPS, SWAP, FLIP_BOTH = range(4)


@njit
def best_move(
    d: np.ndarray,
    near: np.ndarray,
    cost: np.ndarray,
    tour: np.ndarray,
    t1: int,
    t2: int,
    gain: float,
    added: np.ndarray,
    symmetric: bool,
    tiny: float,
) -> tuple[int, int, int, int, int, float]:
    """With the edge t1-t2 open: add t2-t3, drop t3-t4, add t4-t5, drop t5-t6, in Lin and Kernighan's notation.

    Gives the first move that shortens the tour when closed, or else the one with the most gain left.
    """
    forward = step(tour, t1, True) == t2
    best = (-1, t1, t1, t1, t1, 0.0)
    for first in range(near.shape[1]):
        t3, gain1 = near[t2, first], gain - cost[t2, first]
        if gain1 <= tiny:
            break
        if t3 == t1 or (symmetric and t3 == step(tour, t2, forward)):
            continue
        reach = steps_between(tour, t2, t3, forward)
        for side in range(0 if symmetric else 1, 2):
            t4 = step(tour, t3, forward == (side == 1))
            gain2 = gain1 + d[t4, t3]
            if side == 0 and gain2 - d[t4, t1] > tiny:
                return TWO_OPT, t3, t4, t3, t4, gain2
            if added[t3] == t4 or added[t4] == t3:
                continue
            for second in range(near.shape[1]):
                t5, gain3 = near[t4, second], gain2 - cost[t4, second]
                if gain3 <= tiny:
                    break
                inside = steps_between(tour, t2, t5, forward) < reach
                if t5 == t3 or (side == 1 and not inside) or (side == 0 and t5 == t1):
                    continue
                for turn in range(2 if side == 1 and symmetric and t5 != t2 else 1):
                    t6 = step(tour, t5, forward == (inside and turn == 0))
                    gain4 = gain3 + d[t6, t5]
                    move = TWO_FLIPS if side == 0 else SWAP + turn
                    if gain4 - d[t6, t1] > tiny and t6 != t4:
                        return move, t3, t4, t5, t6, gain4
                    if gain4 > best[5] and t6 != t4 and added[t5] != t6 and added[t6] != t5:
                        best = (move, t3, t4, t5, t6, gain4)
    return best


@njit
def make_move(tour: np.ndarray, move: int, t1: int, t2: int, t3: int, t4: int, t5: int, t6: int) -> None:
    if move == SWAP:
        flip(tour, t1, t2, t3)
        flip(tour, t1, t3, t6)
        flip(tour, t3, t5, t2)
    elif move == FLIP_BOTH:
        flip(tour, t1, t2, t6)
        flip(tour, t2, t5, t3)
    else:
        flip(tour, t1, t2, t4)
        if move == TWO_FLIPS:
            flip(tour, t1, t4, t6)


@njit
def kick(d: np.ndarray, near: np.ndarray, tour: np.ndarray, cuts: np.ndarray, walk: int) -> float:
    """A double bridge on four edges that a random walk finds near each other. Gives the change in length."""
    n, forward, dice = len(d), tour[-1] == 0, 0
    city = origin = np.uint32(np.random.random() * n)
    for found in range(4):
        place = found
        while place and steps_between(tour, origin, cuts[place - 1], forward) > steps_between(
            tour, origin, city, forward
        ):
            cuts[place] = cuts[place - 1]
            place -= 1
        cuts[place] = city
        for stride in range(walk):
            dice = np.int64(np.random.random() * (1 << 51)) if stride % 17 == 0 else dice >> 3
            city = near[city, dice & 7]
        while found < 3 and (city == cuts[0] or city == cuts[min(1, found)] or city == cuts[found]):
            city = step(tour, city, forward)
    for index in range(4):
        cuts[4 + index] = step(tour, cuts[index], forward)
    a, b, c, e, after_a, after_b, after_c, after_e = (
        cuts[0],
        cuts[1],
        cuts[2],
        cuts[3],
        cuts[4],
        cuts[5],
        cuts[6],
        cuts[7],
    )
    flip(tour, a, after_a, e)
    flip(tour, a, e, after_c)
    flip(tour, e, c, after_b)
    flip(tour, c, b, after_a)
    removed = d[a, after_a] + d[b, after_b] + d[c, after_c] + d[e, after_e]
    return d[a, after_c] + d[e, after_b] + d[c, after_a] + d[b, after_e] - removed


@njit
def search(d: np.ndarray, kicks: int, depth: int, neighbours: int, walk: int, heat: float, seed: int) -> np.ndarray:
    np.random.seed(seed)
    n, symmetric = len(d), is_symmetric(d)
    near, cost = candidates(d, neighbours)
    order = nearest_neighbour_tour(d, seed % n)
    tour = make_tour(order)
    before, current, best = tour.copy(), tour.copy(), tour.copy()
    length, current_length, best_length = tour_length(d, order), np.inf, np.inf
    tiny = 1e-12 * length
    stack, waiting, top = order, np.full(n, 1, np.uint32), n  # the cities whose edges are still to be tried
    added, touched = np.full(n, n, np.uint32), np.zeros(5 * depth + 8, np.uint32)
    for done in range(kicks + 1):
        while top:
            top -= 1
            t1 = stack[top]
            waiting[t1] = 0
            if abs(length - current_length) <= tiny:  # the kick has been undone
                continue
            for side in range(2 if symmetric else 1):
                t2 = step(tour, t1, tour[-1] != side)
                gain, count = d[t2, t1], 0
                for level in range(depth):
                    move, t3, t4, t5, t6, left = best_move(d, near, cost, tour, t1, t2, gain, added, symmetric, tiny)
                    shorter = move >= 0 and left - d[t6, t1] > tiny
                    if move < 0 or (level == depth - 1 and not shorter):
                        break
                    if level == 0 and not shorter:
                        copy(tour, before)
                    make_move(tour, move, t1, t2, t3, t4, t5, t6)
                    for city in (t2, t3, t4, t5, t6):
                        touched[count] = city
                        count += 1
                    added[t2], added[t4], t2, gain = t3, t5, t6, left
                    if shorter:
                        break
                for index in range(count):
                    added[touched[index]] = n
                if shorter:
                    length -= gain - d[t2, t1]
                    touched[count] = t1
                    top = wake(stack, waiting, top, touched, count + 1)
                    break
                if count:
                    copy(before, tour)
        if length < best_length - tiny:
            best_length = length
            copy(tour, best)
        # A slightly longer tour is sometimes kept, less often as the search goes on.
        if length <= current_length + heat * (1 - done / (kicks + 1)) * np.random.random() * best_length / n:
            current_length = length
            copy(tour, current)
        else:
            length = current_length
            copy(current, tour)
        if done < kicks:
            length += kick(d, near, tour, touched, walk)
            top = wake(stack, waiting, top, touched, np.int64(8))
    return best


@njit
def wake(stack: np.ndarray, waiting: np.ndarray, top: int, cities: np.ndarray, count: int) -> int:
    for index in range(count):
        if not waiting[cities[index]]:
            stack[top], waiting[cities[index]] = cities[index], 1
            top += 1
    return top


def solve(
    distances: np.ndarray,
    coordinates: np.ndarray | None = None,
    *,
    kicks_per_city: float = 2.0,
    depth: int = 3,
    neighbours: int = 5,
    walk: int = 40,
    heat: float = 0.3,
    seed: int = 0,
) -> np.ndarray:
    n = len(distances)
    kicks = round(kicks_per_city * n) if n > 3 else 0
    tour = search(np.ascontiguousarray(distances, dtype=float), kicks, depth, neighbours, walk, float(heat), seed)
    return tour[n - 1 :: -1] if tour[-1] else tour[:n]
