"""The tsp kind: its contract and scorer, and its problems."""

from __future__ import annotations

import dataclasses
import math
from typing import TYPE_CHECKING, Any

import numpy as np

from mathmo import (
    SECONDS,
    Infeasible,
    InputError,
    Instance,
    Kind,
    Layer,
    Objective,
    Outcome,
    Picture,
    Problem,
    read_instances,
)

from .geometry import check_size, euclidean

if TYPE_CHECKING:
    import pandas as pd

GOAL = "Find the shortest round trip that visits every city once."
CONTRACT = (
    "solve(distances, coordinates) returns a list or array that holds each of the n cities, numbered from 0, exactly "
    "once, in visiting order. The tour closes by itself. distances is an n x n float64 numpy array, where "
    "distances[i, j] is the cost from i to j and need not equal distances[j, i]. coordinates is an n x 2 float64 "
    "array, or None; only distances counts for the score."
)


def check(instance: Instance, output: Any) -> np.ndarray:
    tour, cities = np.asarray(output), len(instance.inputs["distances"])
    if tour.ndim != 1 or tour.dtype.kind not in "iuf":
        raise Infeasible("a tour must be a flat list of city numbers")
    if len(tour) != cities:
        raise Infeasible(f"the tour has {len(tour)} entries for {cities} cities")
    if len(missed := np.setdiff1d(np.arange(cities), tour)):
        raise Infeasible(f"the tour misses city {missed[0]}")
    return tour.astype(np.int32)


def legs(instance: Instance, tour: np.ndarray) -> np.ndarray:
    return np.asarray(instance.inputs["distances"])[tour, np.roll(tour, -1)]


def length(instance: Instance, tour: np.ndarray) -> float:
    return math.fsum(legs(instance, tour))  # exact, so one tour has one length wherever it starts


def uniform(cities: int, rng: np.random.Generator, name: str = "") -> Instance:
    points = rng.random((cities, 2))
    return Instance({"distances": euclidean(points), "coordinates": points}, name=name)


def adopt(instance: Instance) -> Instance:
    """Either input will do: distances follow from coordinates, and coordinates may be left out."""
    distances, points = (instance.inputs.get(name) for name in ("distances", "coordinates"))
    points = None if points is None else np.ascontiguousarray(points, dtype=float)
    if distances is None and points is not None and points.ndim == 2:
        distances = euclidean(points)
    distances = np.ascontiguousarray([] if distances is None else distances, dtype=float)
    if distances.ndim != 2 or len(distances) != distances.shape[1] or not np.isfinite(distances).all():
        raise InputError("A tsp instance needs 'distances', a square matrix of numbers, or 'coordinates', n x 2.")
    check_size("The instance", len(distances))
    return dataclasses.replace(instance, inputs={"distances": distances, "coordinates": points})


def stand_in(like: Instance, rng: np.random.Generator) -> Instance:
    made_up = uniform(10, rng)
    return Instance({**made_up.inputs, "coordinates": None}) if like.inputs["coordinates"] is None else made_up


def read(file: Any) -> Instance:
    from .reader import read_map  # pandas is slow to import, and generated maps do without

    return read_map(file)


def table(outcome: Outcome) -> pd.DataFrame:
    """The tour from the file's first city on. `city` counts from 0, and `name` is the file's own label."""
    import pandas as pd

    instance, tour = outcome.instances[0], np.roll(outcome.outputs[0], -outcome.outputs[0].argmin())
    return pd.DataFrame({"city": tour, "name": np.take(instance.answers, tour), "to_next": legs(instance, tour)})


def pictures(outcome: Outcome) -> list[Picture]:
    instance, tour = outcome.instances[-1], outcome.outputs[-1]
    title, points = f"Tour of {instance.name or 'the last map'}", instance.inputs["coordinates"]
    if points is None:
        return [Picture(title, [Layer("line", np.arange(1, len(tour) + 1), legs(instance, tour))], "leg", "distance")]
    x, y = np.asarray(points)[np.append(tour, tour[0])].T
    x, y, labels = (y, x, ("longitude", "latitude")) if "great-circle" in instance.name else (x, y, ("x", "y"))
    return [Picture(title, [Layer("line", x, y), Layer("points", x, y)][: 1 + (len(x) < 500)], *labels, square=True)]


KIND = Kind(
    "tsp",
    CONTRACT,
    [Objective("length", "min", length, "The length of the round trip", scale="gap"), SECONDS],
    check=check,
    adopt=adopt,
    stand_in=stand_in,
    read=read,
    table=table,
    pictures=pictures,
    packages=("numpy", "scipy", "numba", "ortools", "pyomo", "highspy"),
    seconds=30,
)


def build(*files: Any, **options: Any) -> Problem:
    if files or options:
        search, sealed = read_instances(lambda file: [read(file)], files, **options)
        symmetric = all(np.array_equal(each.inputs["distances"], each.inputs["distances"].T) for each in search)
        description = f"{GOAL} Distances are {'the same both ways' if symmetric else 'not the same both ways'}."
        return Problem("tsp", description, KIND, search, sealed, notes=[each.name for each in [*search, *sealed]])
    rng = np.random.default_rng(2026)
    sizes = [*np.linspace(30, 50, 10).round().astype(int)] * 2
    maps = [uniform(cities, rng, f"uniform {cities}") for cities in sizes]
    note = "10 generated maps of 30 to 50 cities in the unit square, and 10 more sealed for the test."
    return Problem("tsp", f"{GOAL} Distances are straight lines.", KIND, maps[:10], maps[10:], notes=[note])
