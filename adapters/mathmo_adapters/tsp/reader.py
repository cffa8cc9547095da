"""Users' maps: TSPLIB, or a table of x and y, of latitude and longitude, or of distances."""

import contextlib
import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mathmo import Infeasible, InputError, Instance, tables

from . import tsplib
from .geometry import MOST_CITIES, check_size, euclidean, great_circle
from .problem import check, length

Map = tuple[np.ndarray, np.ndarray | None, list[str]]

NAMES = ("name", "city", "town", "place", "location", "site", "stop", "label", "node", "id")
LATITUDE, LONGITUDE = ("latitude", "lat", "lat deg"), ("longitude", "lon", "lng", "long", "lon deg")
X, Y = ("x", "x coord", "x coordinate", "easting"), ("y", "y coord", "y coordinate", "northing")
LEGS = ("from", "origin", "source"), ("to", "destination", "target"), ("distance", "cost", "length", "km", "time")


def read_map(file: Any) -> Instance:
    """The instance, whose name says how the file was understood, and whose answers are the cities' labels."""
    name, textual = tables.name_of(file), tables.is_text(file)
    text = tables.read_text(file, opening=True)[:10_000] if textual else ""
    if name.lower().endswith(("tsp", "tsp.gz")) or re.search("(?i)EDGE_WEIGHT_TYPE|_SECTION", text):
        tsplib.check_opening(name, text)
        (distances, points, labels), how = tsplib.parse(name, tables.read_text(file)), "TSPLIB distances"
    else:
        by_pair = not textual or all(re.search("|".join(words), text, re.IGNORECASE) for words in LEGS)
        limits = tables.Limits(MOST_CITIES**2 if by_pair else MOST_CITIES + 1)
        (distances, points, labels), how = _from_table(tables.read_table(file, limits=limits))
    np.fill_diagonal(distances, 0)
    for start, end in np.argwhere(~((distances >= 0) & (distances < 1e150)))[:1]:
        value = "missing" if np.isnan(distances[start, end]) else f"{distances[start, end]:g}"
        raise InputError(f"{name}: the distance from {labels[start]} to {labels[end]} is {value}.")
    inputs = {"distances": np.ascontiguousarray(distances), "coordinates": points}
    one_way = "" if np.array_equal(distances, distances.T) else ", asymmetric"
    optimum = _optimum_beside(Path(file), Instance(inputs)) if not tables.is_table(file) else None
    return Instance(inputs, labels, name=f"{name}: {len(labels)} cities, {how}{one_way}", optimum=optimum)


def _optimum_beside(file: Path, instance: Instance) -> float | None:
    """The length of NAME.opt.tour, which is how TSPLIB publishes an optimum."""
    beside = file.with_suffix(".opt.tour")
    with contextlib.suppress(InputError, Infeasible):
        return length(instance, check(instance, tsplib.tour(beside.name, tables.read_text(beside))))
    return None


def _from_table(table: pd.DataFrame) -> tuple[Map, str]:
    def find(*groups: tuple[str, ...]) -> list[Any]:
        columns = [tables.find_column(table, *names) for names in groups]
        return [] if None in columns else columns

    name = table.attrs["name"]
    if legs := find(*LEGS):
        return _from_legs(table, *legs), "distances by pair"
    if matrix := _from_matrix(table):
        return matrix, "a matrix of distances"
    check_size(name, len(table))
    label = tables.find_column(table, *NAMES)
    text = [column for column in table if not pd.api.types.is_numeric_dtype(table[column])]
    label = next(iter(text), None) if label is None else label
    globe, plane = find(LATITUDE, LONGITUDE), find(X, Y, ("z",)) or find(X, Y)
    if list(table.columns) == list(range(table.shape[1])):  # no header
        numbered = table.shape[1] == 3 and (0 in text or (np.diff(tables.numbers(table, [0])[:, 0]) == 1).all())
        plane, label = ([1, 2], 0) if numbered else ([0, 1] if table.shape[1] == 2 else [], None)
    if not globe and not plane:
        raise InputError(
            f"{name} needs columns named x and y, or latitude and longitude, or from, to and distance, or else a "
            f"square matrix of distances. It has {len(table)} rows of: {', '.join(map(str, table.columns[:8]))}."
        )
    points = tables.numbers(table, globe or plane)
    named = label is not None and table[label].notna().all()
    labels = tables.labels(table, label) if named else [str(row + 1) for row in range(len(table))]
    if not globe:
        return (euclidean(points), points if len(plane) == 2 else None, labels), "straight lines"
    for row in np.flatnonzero((abs(points) > (90, 360)).any(axis=1))[:1]:
        raise InputError(f"{name}, row {table.index[row]}: {points[row].tolist()} is no latitude and longitude.")
    return (great_circle(points), points, labels), "great-circle kilometres"


def _from_legs(table: pd.DataFrame, start: Any, end: Any, cost: Any) -> Map:
    pairs = np.column_stack([tables.labels(table, start), tables.labels(table, end)])
    codes, labels = pd.factorize(tables.unify(pd.Series(pairs.ravel())))
    check_size(table.attrs["name"], len(labels))
    starts, ends, costs = codes[::2], codes[1::2], tables.numbers(table, [cost])[:, 0]
    distances = np.full((len(labels), len(labels)), np.nan)
    distances[starts, ends] = costs
    for row in np.flatnonzero(distances[starts, ends] != costs)[:1]:
        raise InputError(f"{table.attrs['name']} has two distances from {pairs[row, 0]} to {pairs[row, 1]}.")
    return _mirrored(distances), None, list(labels)


def _from_matrix(table: pd.DataFrame) -> Map | None:
    """A square table, with or without labels along its top and side, or None if this is not one."""
    if min(table.shape) < 3 or len(table) > table.shape[1] + 1:
        return None
    headed = list(table.columns) != list(range(table.shape[1]))
    if not headed and _is_heading(table):
        heading = [f"{cell:g}" if isinstance(cell, float) else str(cell) for cell in table.iloc[0]]
        table, headed = table.iloc[1:].set_axis(heading, axis="columns"), True
    rows, columns = table.shape
    check_size(table.attrs["name"], rows)
    by_label = {tables.spelling_key(str(column)): column for column in table} if headed else {}
    text = [column for column, kind in table.dtypes.items() if not pd.api.types.is_numeric_dtype(kind)]
    for column in [table.columns[0], *text[:3]]:
        side = tables.labels(table, column) if table[column].notna().all() else []
        cities = [by_label.get(tables.spelling_key(label), column) for label in side]
        if len({*cities} - {column}) == rows:  # the two axes name the same cities, in whatever order
            return _mirrored(tables.numbers(table, cities, missing=True)), None, side
    cities = list(table.columns[-rows:])
    if columns - rows not in (0, 1) or (rows < 8 and not _blank_diagonal(table[cities])):
        return None  # more likely a few places with a few columns
    top = [str(city if headed else index + 1) for index, city in enumerate(cities)]
    labels = tables.labels(table, table.columns[0]) if columns > rows else top
    return _mirrored(tables.numbers(table, cities, missing=True)), None, labels


def _is_heading(table: pd.DataFrame) -> bool:
    """Whether the first row numbers the cities, which the table reader takes for data."""
    first = pd.to_numeric(table.iloc[0], errors="coerce").to_numpy(dtype=float)
    if np.isnan(first[0]):
        return np.array_equal(first[1:], pd.to_numeric(table.iloc[1:, 0], errors="coerce"))
    return len(table) > len(first) and bool((np.diff(first) == 1).all())


def _blank_diagonal(square: pd.DataFrame) -> bool:
    return all(pd.isna(cell) or cell in (0, "-") for cell in np.diag(square.to_numpy(dtype=object)))


def _mirrored(distances: np.ndarray) -> np.ndarray:
    """A distance given one way only holds both ways."""
    missing = np.isnan(distances)
    distances[missing] = distances.T[missing]
    return distances
