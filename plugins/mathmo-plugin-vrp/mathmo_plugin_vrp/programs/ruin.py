"""Ruin and recreate under annealing, by the string removals of Christiaens and Vanden Berghe, from savings routes."""

import numpy as np
from numba import njit

from .joining import routes_of, savings_walk
from .units import whole_loads

# A plan has a row for each route: its number of stops, its load, then the depot, its stops and the depot again.
SIZE, LOAD, START = 0, 1, 2
LONGEST_STRING, BLINK = 10, 0.01


@njit(inline="always")
def copy_route(source: np.ndarray, target: np.ndarray, route: int) -> None:
    for column in range(source[route, SIZE] + START + 2):
        target[route, column] = source[route, column]


@njit
def remove_strings(
    d: np.ndarray,
    demands: np.ndarray,
    plan: np.ndarray,
    route_of: np.ndarray,
    nearby: np.ndarray,
    touched: np.ndarray,
    loose: np.ndarray,
    strings: int,
    longest: float,
) -> tuple[int, float]:
    """Cut strings from a few routes near one stop. Gives how many stops are loose, and the change in length."""
    count, change = 0, 0.0
    for centre in nearby:
        route = route_of[centre]
        if touched[route]:
            continue
        size, place = plan[route, SIZE], 1
        while plan[route, START + place] != centre:
            place += 1
        cut, spared = 1 + int(np.random.random() * min(size, longest)), 0
        if 1 < cut < size and np.random.random() < 0.5:  # a split string spares some stops in its middle
            spared = 1 + int(np.random.random() * (size - cut))
        lowest = max(1, place - cut - spared + 1)
        first = lowest + int(np.random.random() * (min(place, size - cut - spared + 1) - lowest + 1))
        gap = first + 1 + int(np.random.random() * (cut - 1))
        kept, before, previous = first, plan[route, START + first - 1], plan[route, START + first - 1]
        for place in range(first, size + 2):
            stop = plan[route, START + place]
            change -= d[before, stop]
            before = stop
            if place < first + cut + spared and not gap <= place < gap + spared:
                loose[count] = stop
                plan[route, LOAD] -= demands[stop]
                count += 1
            else:
                change += d[previous, stop]
                plan[route, START + kept], previous, kept = stop, stop, kept + 1
        plan[route, SIZE], touched[route], strings = size - cut, True, strings - 1
        if strings == 0:
            break
    return count, change


@njit
def shuffle_loose(d: np.ndarray, demands: np.ndarray, loose: np.ndarray, keys: np.ndarray, count: int) -> None:
    """At random, by demand, from far or from near, at odds of 4 : 4 : 2 : 1."""
    dice = np.random.random() * 11
    for index in range(count):
        stop, place = loose[index], index
        key = (
            np.random.random() if dice < 4 else -demands[stop] if dice < 8 else -d[0, stop] if dice < 10 else d[0, stop]
        )
        while place and keys[place - 1] > key:
            keys[place], loose[place] = keys[place - 1], loose[place - 1]
            place -= 1
        keys[place], loose[place] = key, stop


@njit
def search(
    d: np.ndarray,
    towards: np.ndarray,
    demands: np.ndarray,
    capacity: int,
    near: np.ndarray,
    plan: np.ndarray,
    routes: int,
    length: float,
    rounds: int,
    removed: int,
    hot: float,
    cooling: float,
    seed: int,
) -> np.ndarray:
    np.random.seed(seed)
    n = len(d)
    current, best, best_length = plan.copy(), plan.copy(), length
    route_of, touched = np.zeros(n, np.uint32), np.full(len(plan), np.True_)
    loose, keys = np.zeros(n, np.uint32), np.zeros(n)
    longest = min(LONGEST_STRING, (n - 1) / routes)
    most_strings, blink = 4 * removed / (1 + longest) - 1, 1
    temperature, cooler, accepted = hot, cooling ** (1 / max(rounds, 1)), True
    for done in range(rounds + 1):
        for route in range(routes):
            if touched[route] and accepted:
                copy_route(plan, current, route)
                for place in range(1, plan[route, SIZE] + 1):
                    route_of[plan[route, START + place]] = route
            elif touched[route]:
                copy_route(current, plan, route)
            touched[route] = False
        if length < best_length:
            best_length = length
            for route in range(routes):
                copy_route(plan, best, route)
        if done == rounds:
            break
        strings, centre = 1 + int(np.random.random() * most_strings), int(np.random.random() * (n - 1))
        count, change = remove_strings(d, demands, plan, route_of, near[centre], touched, loose, strings, longest)
        shuffle_loose(d, demands, loose, keys, count)
        temperature *= cooler
        allowance = -temperature * np.log(1 - np.random.random())
        for index in range(count):
            stop = loose[index]
            least, host, slot, empty = d[0, stop] + d[stop, 0], -1, 1, routes
            for route in range(routes):
                if plan[route, SIZE] == 0:
                    empty = route
                elif plan[route, LOAD] + demands[stop] <= capacity:
                    before = np.uint32(0)
                    for place in range(1, plan[route, SIZE] + 2):
                        after = np.uint32(plan[route, np.uint32(START + place)])
                        detour = towards[stop, before] + d[stop, after] - d[before, after]
                        if detour < least:
                            blink -= 1
                            if blink:
                                least, host, slot = detour, route, place
                            else:
                                blink = 1 + int(np.random.random() * 2 / BLINK)
                        before = after
            host, change = (empty if host < 0 else host), change + least
            if change > allowance:  # putting the rest back can only add to it
                break
            for place in range(plan[host, SIZE] + 2, slot, -1):
                plan[host, START + place] = plan[host, START + place - 1]
            plan[host, START + slot], touched[host], routes = stop, True, max(routes, host + 1)
            plan[host, SIZE] += 1
            plan[host, LOAD] += demands[stop]
        accepted = change <= allowance
        length += change if accepted else 0.0
    return best[:routes]


def solve(
    distances: np.ndarray,
    demands: np.ndarray,
    capacity: float,
    *,
    rounds_per_stop: int = 200,
    removed: int = 10,
    heat: float = 0.3,
    cooling: float = 0.05,
    seed: int = 0,
) -> list[list[int]]:
    d, (loads, limit), n = np.ascontiguousarray(distances, dtype=float), whole_loads(demands, capacity), len(demands)
    walk = savings_walk(d, loads, limit, 1.0, 30)
    routes, length = routes_of(walk), d[np.roll(walk, 1), walk].sum()
    most_stops = np.searchsorted(np.cumsum(np.sort(loads)), limit, side="right")
    plan = np.zeros((n, START + most_stops + 2), np.int64)
    for row, route in zip(plan, routes, strict=False):
        row[: START + 1 + len(route)] = len(route), loads[route].sum(), 0, *route
    near = np.ascontiguousarray(np.argsort(d[1:, 1:], axis=1)[:, :100] + 1)
    towards = d if np.array_equal(d, d.T) else np.ascontiguousarray(d.T)
    schedule = rounds_per_stop * (n - 1), removed, heat * length / len(walk), float(cooling), seed
    best = search(d, towards, loads, limit, near, plan, len(routes), length, *schedule)
    return [row[START + 1 : START + 1 + row[SIZE]].tolist() for row in best if row[SIZE]]
