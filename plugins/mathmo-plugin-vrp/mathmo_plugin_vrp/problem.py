"""The vrp kind: its contract and scorer, and its problems."""

from __future__ import annotations

import dataclasses
import math
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

import mathmo
from mathmo import SECONDS, Infeasible, InputError, Instance, Layer, Outcome, Picture

if TYPE_CHECKING:
    import pandas as pd

MOST_STOPS = 2000
ARGUMENTS = ("distances", "demands", "capacity")
GOAL = "Serve every stop once, on routes from the depot that one vehicle can carry, with the least total length."
CONTRACT = (
    "solve(distances, demands, capacity) returns a list of routes, each a list of stops in visiting order without the "
    "depot. Node 0 is the depot, and the stops 1 to n - 1 must each be served exactly once. distances is an n x n "
    "float64 numpy array. demands has n entries, of which the first is 0. No route's demands may exceed capacity. "
    "Demands and capacity are integers unless the user's are fractions. There is no limit on the number of routes."
)


class Places(NamedTuple):
    """What the host keeps of a file, for tables and pictures."""

    names: list[str]
    points: np.ndarray | None


def check(instance: Instance, output: Any) -> list[list[int]]:
    _, demands, capacity = instance.inputs.values()
    routes = [np.asarray(route) for route in output] if isinstance(output, list | np.ndarray) else None
    if routes is None or any(route.ndim != 1 or route.dtype.kind not in "iuf" for route in routes):
        raise Infeasible("the answer must be a list of routes, each a list of stops")
    stops, visits = np.unique(np.concatenate([[], *routes]), return_counts=True)
    every = np.arange(1, len(demands))
    faults = {
        "does not exist, or is the depot": np.setdiff1d(stops, every),
        "is served more than once": stops[visits > 1],
        "is missed": np.setdiff1d(every, stops),
    }
    for fault, culprits in faults.items():
        if len(culprits):
            raise Infeasible(f"stop {culprits[0]:g} {fault}")
    for number, route in enumerate(routes):
        if math.fsum(demands[route.astype(int)]) > capacity * (1 + 1e-12):  # sums of fractions are rounded
            raise Infeasible(f"route {number} is overloaded")
    return [route.astype(int).tolist() for route in routes if len(route)]


def length(instance: Instance, routes: list[list[int]]) -> float:
    walk = np.array([node for route in routes for node in (0, *route)])
    return math.fsum(instance.inputs["distances"][walk, np.roll(walk, -1)])


def adopt(instance: Instance) -> Instance:
    name = instance.name or "A vrp instance"
    distances, demands, capacity = (np.asarray(instance.inputs.get(key, np.nan), dtype=float) for key in ARGUMENTS)
    if demands.ndim != 1 or distances.shape != (len(demands),) * 2 or capacity.ndim or not 0 < capacity < 1e12:
        raise InputError(f"{name} needs n x n distances, n demands and a positive capacity.")
    check_size(name, len(demands) - 1)
    if not (np.isfinite(distances).all() and (distances >= 0).all() and (demands >= 0).all()) or demands[0]:
        raise InputError(f"{name}: no distance or demand may be missing or negative, and the depot's demand must be 0.")
    for stop in np.flatnonzero(demands > capacity)[:1]:
        label = instance.answers.names[stop] if instance.answers else stop
        raise InputError(f"{name}: stop {label} needs {demands[stop]:g}, more than the capacity of {capacity:g}.")
    unit = float if (demands % 1).any() or capacity % 1 else np.int64
    values = np.ascontiguousarray(distances), demands.astype(unit), capacity.astype(unit).item()
    return dataclasses.replace(instance, inputs=dict(zip(ARGUMENTS, values, strict=True)))


def check_size(name: str, stops: int) -> None:
    if not 1 <= stops <= MOST_STOPS:
        raise InputError(f"{name} has {stops:,} stops. It needs at least 1, and the limit is {MOST_STOPS:,}.")


def straight_lines(points: np.ndarray) -> np.ndarray:
    return np.sqrt(sum((axis[:, None] - axis) ** 2 for axis in points.T))


def generated(stops: int, rng: np.random.Generator, capacity: int = 40) -> Instance:
    points = rng.random((stops + 1, 2))
    inputs = {
        "distances": straight_lines(points),
        "demands": np.r_[0, rng.integers(1, 10, stops)],
        "capacity": capacity,
    }
    return Instance(inputs, Places(list(map(str, range(stops + 1))), points), name=f"{stops} generated stops")


def stand_in(like: Instance, rng: np.random.Generator) -> Instance:
    made_up = generated(6, rng, capacity=15)
    demands = made_up.inputs["demands"].astype(like.inputs["demands"].dtype)
    return Instance({**made_up.inputs, "demands": demands, "capacity": type(like.inputs["capacity"])(15)})


def read(file: Any, capacity: float | None = None) -> Instance:
    from .reader import read_stops  # pandas is slow to import, and generated instances do without

    return adopt(read_stops(file, capacity))


def table(outcome: Outcome) -> pd.DataFrame:
    """`stop` counts from the depot as 0, `name` is the file's own label, and `load` is the route's so far."""
    import pandas as pd

    instance, routes = outcome.instances[0], outcome.outputs[0]
    rows = pd.DataFrame([(n, stop) for n, route in enumerate(routes, 1) for stop in route], columns=["route", "stop"])
    rows = rows.assign(
        name=np.take(instance.answers.names, rows["stop"]), demand=instance.inputs["demands"][rows["stop"]]
    )
    return rows.assign(load=rows.groupby("route")["demand"].cumsum().round(9))


def pictures(outcome: Outcome) -> list[Picture]:
    instance, routes = outcome.instances[-1], outcome.outputs[-1]
    if not instance.answers or (points := instance.answers.points) is None:
        loads = [instance.inputs["demands"][route].sum() for route in routes]
        rows = [str(number + 1) for number in range(len(routes))]
        return [Picture("Loads", [Layer("bars", [0] * len(routes), rows, to=loads)], "load", "route")]
    x, y = points.T
    lines = [Layer("line", x[[0, *route, 0]], y[[0, *route, 0]], f"route {n}") for n, route in enumerate(routes, 1)]
    layers = [*lines, Layer("points", x, y), Layer("points", x[:1], y[:1], "depot")]
    return [Picture(f"Routes for {instance.name}", layers, square=True)]


KIND = mathmo.Kind(
    "vrp",
    CONTRACT,
    [mathmo.Objective("length", "min", length, "The total length of the routes", scale="gap"), SECONDS],
    check=check,
    adopt=adopt,
    stand_in=stand_in,
    read=read,
    table=table,
    pictures=pictures,
    packages=("numpy", "scipy", "numba", "ortools", "pyvrp"),
    seconds=40,
)


def build(*files: Any, capacity: float | None = None, **options: Any) -> mathmo.Problem:
    if files or options or capacity is not None:
        search, sealed = mathmo.read_instances(lambda file: [read(file, capacity)], files, **options)
        notes = [instance.name for instance in [*search, *sealed]]
        return mathmo.Problem("vrp", GOAL, KIND, search, sealed, context={"capacity": capacity}, notes=notes)
    rng = np.random.default_rng(2026)
    instances = [generated(stops, rng) for stops in (30, 40, 50, 60, 70) * 2]
    note = "5 generated instances of 30 to 70 stops in the unit square, and 5 more sealed for the test."
    return mathmo.Problem("vrp", GOAL, KIND, instances[:5], instances[5:], notes=[note])
