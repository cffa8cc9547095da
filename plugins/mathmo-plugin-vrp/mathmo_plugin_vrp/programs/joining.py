import numpy as np
from numba import njit


@njit
def join(tails: np.ndarray, heads: np.ndarray, demands: np.ndarray, capacity: int, symmetric: bool) -> np.ndarray:
    """Clarke and Wright: each stop starts on its own route, and each pair is joined if it can be.

    Gives the routes one after another, each followed by a 0.
    """
    n = len(demands)
    links, other_end, load = np.zeros((n, 2), np.int64), np.arange(n), demands.copy()
    for pair in range(len(tails)):
        tail, head = tails[pair], heads[pair]
        out = 0 if symmetric and links[tail, 1] else 1
        into = 1 if symmetric and links[head, 0] else 0
        free = links[tail, out] == 0 and links[head, into] == 0 and head != tail and other_end[tail] != head
        if free and load[tail] + load[head] <= capacity:
            first, last = other_end[tail], other_end[head]
            links[tail, out], links[head, into], other_end[first], other_end[last] = head, tail, last, first
            load[first] = load[last] = load[tail] + load[head]
    walk, count = np.zeros(2 * n, np.int64), 0
    for start in range(1, n):
        if load[start] >= 0 and (links[start, 0] == 0 or (symmetric and links[start, 1] == 0)):
            previous, stop = 0, start
            while stop:
                walk[count], load[stop] = stop, -1
                previous, stop, count = stop, links[stop, 0] + links[stop, 1] - previous, count + 1
            count += 1
    return walk[:count]


def savings_walk(
    distances: np.ndarray, demands: np.ndarray, capacity: int, shape: float, neighbours: int
) -> np.ndarray:
    width = min(neighbours, len(demands) - 2)
    heads = np.argpartition(distances[1:, 1:], width, axis=1)[:, : width + 1].ravel() + 1
    tails = np.arange(1, len(demands)).repeat(width + 1)
    order = np.argsort(shape * distances[tails, heads] - distances[tails, 0] - distances[0, heads])
    return join(tails[order], heads[order], demands, capacity, np.array_equal(distances, distances.T))


def routes_of(walk: np.ndarray) -> list[list[int]]:
    routes: list[list[int]] = [[]]
    for stop in walk.tolist():
        routes[-1].append(stop) if stop else routes.append([])
    return [route for route in routes if route]
