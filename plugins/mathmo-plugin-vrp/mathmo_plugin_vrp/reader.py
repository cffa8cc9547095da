"""Users' stops: a CVRPLIB file, or a table of places and demands."""

import contextlib
import dataclasses
import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from vrplib.parse import parse_solution, parse_vrplib

import mathmo
from mathmo import Infeasible, InputError, Instance, tables

from .problem import MOST_STOPS, Places, check, check_size, length, straight_lines

DEMAND = ("demand", "demands", "quantity", "qty", "load", "weight")
ROUNDING: dict[str, Any] = {"EUC_2D": lambda lengths: np.floor(lengths + 0.5), "CEIL_2D": np.ceil, "FLOOR_2D": np.floor}
UNDERSTOOD = {"name", "comment", "type", "dimension", "capacity", "demand", "depot", "node_coord", "node_coord_type"}
UNDERSTOOD |= {"edge_weight", "edge_weight_type", "edge_weight_format", "display_data", "display_data_type"}


def read_stops(file: Any, capacity: float | None) -> Instance:
    text = "" if tables.is_table(file) else tables.read_text(file, opening=True)
    if not re.search("(?i)_SECTION", text) and not str(file).lower().endswith(".vrp"):
        return _from_table(tables.read_table(file, limits=tables.Limits(MOST_STOPS + 1)), capacity)
    if dimension := re.search(r"(?i)DIMENSION\s*:\s*(\d{1,18})", text):
        check_size(tables.name_of(file), int(dimension[1]) - 1)
    instance = _from_vrplib(tables.name_of(file), tables.read_text(file), capacity)
    with contextlib.suppress(InputError, Infeasible, ValueError):  # CVRPLIB publishes its best routes as NAME.sol
        routes = parse_solution(tables.read_text(Path(file).with_suffix(".sol")))["routes"]
        if capacity in (None, instance.inputs["capacity"]):
            return dataclasses.replace(instance, optimum=length(instance, check(instance, routes)))
    return instance


def _from_vrplib(name: str, text: str, capacity: float | None) -> Instance:
    try:
        fields = parse_vrplib(re.sub(r"(?im)^\s*comment\s*:.*", "", text).upper(), compute_edge_weights=False)
        # Ignoring time windows or a limit on length would give routes that the user cannot drive.
        if extra := sorted(fields.keys() - UNDERSTOOD):
            raise InputError(f"{name} has {extra[0].upper()}, and only limits on capacity are supported.")
        demands, depots = np.array(fields["demand"], dtype=float), np.array(fields.get("depot", [0]), dtype=int)
        points = np.array(fields["node_coord"], dtype=float) if "node_coord" in fields else None
        distances = fields.get("edge_weight")
        if distances is None:
            if (weights := fields["edge_weight_type"]) not in ROUNDING:
                raise InputError(f"{name}: the EDGE_WEIGHT_TYPE {weights} is not supported.")
            distances = ROUNDING[weights](straight_lines(np.array(fields["node_coord"], dtype=float)))
        if len(depots) != 1 or not len(distances) == len(demands) == fields["dimension"]:
            raise InputError(f"{name} needs one depot, and a place and a demand for each node of its DIMENSION.")
        names = [str(node + 1) for node in range(len(demands))]
        capacity = float(fields["capacity"]) if capacity is None else capacity
        return _depot_first(name, depots[0], np.array(distances, dtype=float), demands, capacity, Places(names, points))
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"{name} has no {error.args[0].upper()}.") from None
    except (ValueError, RuntimeError, TypeError, IndexError) as error:
        raise InputError(f"{name} is not a CVRPLIB file that can be read: {error}") from None


def _from_table(table: pd.DataFrame, capacity: float | None) -> Instance:
    name, column = table.attrs["name"], tables.require_column(table, *DEMAND)
    check_size(name, len(table) - 1)
    if capacity is None:
        raise InputError(f"{name} does not say what a vehicle can carry. Add --capacity.")
    demands = tables.numbers(table, [column], missing=True)[:, 0]
    words = (np.char.lower(table.select_dtypes("str").to_numpy(dtype=str)) == "depot").any(axis=1)
    marked = np.flatnonzero(words if words.any() else np.nan_to_num(demands) == 0)
    if len(marked) != 1 and (words.any() or 0 not in marked):
        raise InputError(f"{name} needs one depot: name it 'depot', or put it first with a demand of 0.")
    demands[marked[0]] = np.nan_to_num(demands[marked[0]])
    for row in table.index[np.isnan(demands)][:1]:
        raise InputError(f"{name}, row {row}, column {column!r}: the value is missing.")
    # Places are read as the tsp kind reads them: x and y, latitude and longitude, or a matrix of distances.
    read_map = mathmo.kind("tsp").read
    assert read_map
    places = read_map(table.drop(columns=[column]))
    distances, points = places.inputs.values()
    points = points[:, ::-1] if "great-circle" in places.name else points
    return _depot_first(name, marked[0], distances, demands, capacity, Places(places.answers, points))


def _depot_first(
    name: str, depot: int, distances: np.ndarray, demands: np.ndarray, capacity: float, at: Places
) -> Instance:
    order = np.r_[depot, np.delete(np.arange(len(demands)), depot)]
    inputs = {"distances": distances[np.ix_(order, order)], "demands": demands[order], "capacity": capacity}
    places = Places([at.names[node] for node in order], None if at.points is None else at.points[order, :2])
    return Instance(
        inputs, places, name=f"{name}: {len(order) - 1} stops, capacity {capacity:g}, depot {places.names[0]}"
    )
