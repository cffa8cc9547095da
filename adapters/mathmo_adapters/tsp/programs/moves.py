import numpy as np
from numba import njit

# A tour of n cities is one array: the cities in order, each city's place, and whether it is to be read backwards.


@njit
def make_tour(order: np.ndarray) -> np.ndarray:
    n = len(order)
    tour = np.zeros(2 * n + 1, np.uint32)
    for place in range(n):
        tour[place], tour[n + order[place]] = order[place], place
    return tour


@njit
def copy(source: np.ndarray, target: np.ndarray) -> None:
    for index in range(len(source)):
        target[index] = source[index]


@njit
def step(tour: np.ndarray, city: int, forward: bool) -> int:
    n = len(tour) >> 1
    place = tour[np.uint32(n + city)] + (1 if forward else n - 1)
    return tour[np.uint32(place - n if place >= n else place)]


@njit
def steps_between(tour: np.ndarray, start: int, end: int, forward: bool) -> int:
    n = len(tour) >> 1
    steps = np.int64(tour[np.uint32(n + end)]) - np.int64(tour[np.uint32(n + start)])
    steps = steps if forward else -steps
    return steps + n if steps < 0 else steps


@njit
def flip(tour: np.ndarray, outside: int, first: int, last: int) -> None:
    """Reverse the path from `first` to `last`, which leads away from the neighbour `outside`."""
    n = len(tour) >> 1
    if step(tour, first, True) == outside:
        first, last = last, first
    left, right = np.int64(tour[n + first]), np.int64(tour[n + last])
    size = right - left + (1 if right >= left else n + 1)
    if 2 * size > n:  # reversing the rest is less work, and gives the same tour backwards
        left, right, size = right + 1, left - 1, n - size
        tour[2 * n] ^= 1
    for _ in range(size >> 1):
        left, right = (0 if left == n else left), (n - 1 if right < 0 else right)
        one, other = tour[np.uint32(left)], tour[np.uint32(right)]
        tour[np.uint32(left)], tour[np.uint32(n + other)] = other, left
        tour[np.uint32(right)], tour[np.uint32(n + one)] = one, right
        left, right = left + 1, right - 1


@njit
def is_symmetric(distances: np.ndarray) -> bool:
    for corner in range(0, len(distances), 16):  # in strips, to stay in the cache
        for other in range(corner, len(distances)):
            for city in range(corner, min(corner + 16, other)):
                if distances[city, other] != distances[other, city]:
                    return False
    return True


@njit
def candidates(distances: np.ndarray, nearest: int) -> tuple[np.ndarray, np.ndarray]:
    """For each city, the cities worth joining it to, and their distances in rising order up to an infinite one.

    They are its `nearest`, and the nearest in each other direction, which links clusters. A direction needs no
    coordinates: it is all the cities that lie closer to a chosen one than to this one.
    """
    n = len(distances)
    width, nearest = nearest + 7, min(nearest, n - 1)
    near, cost = np.zeros((n, width), np.uint32), np.full((n, width), np.inf)
    rest = np.empty(n, np.uint32)
    for city in range(n):
        row, left = distances[city], 0
        for other in range(n):
            if other != city and row[other] < cost[city, nearest - 1]:
                place = nearest - 1
                while place and row[other] < cost[city, place - 1]:
                    near[city, place], cost[city, place] = near[city, place - 1], cost[city, place - 1]
                    place -= 1
                near[city, place], cost[city, place] = other, row[other]
            rest[left] = other
            left += other != city and row[other] > 0
        count = nearest
        while left and count < width - 1:
            chosen, least = rest[0], np.inf
            for index in range(left):
                if row[rest[index]] < least:
                    chosen, least = rest[index], row[rest[index]]
            if least > cost[city, nearest - 1]:
                near[city, count], cost[city, count] = chosen, least
                count += 1
            kept = 0
            for index in range(left):
                rest[kept] = rest[index]
                kept += rest[index] != chosen and distances[chosen, rest[index]] >= row[rest[index]]
            left = kept
        for place in range(count, width):  # for random walks, which pick any column
            near[city, place] = near[city, place - count]
    return near, cost
