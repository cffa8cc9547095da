"""A fitted model and its forecast as the user meets them: equations, pictures, and the table of `apply`."""

import re
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

import numpy as np
import pandas as pd

from mathmo import Equation, Layer, Outcome, Picture, Structure, with_fitted
from mathmo.equations import renamed

from .programs.simulation import Model
from .programs.trees import add, mul, var
from .scoring import LEVEL

MOST_PICTURES, PICTURED_ROWS = 6, 300


def describe(outcome: Outcome) -> Structure | None:
    """Of a built-in model. The state of any other program is its own affair."""
    model, names = outcome.fitted[-1], outcome.instances[-1].answers.series.names
    if not isinstance(model, dict):
        return None
    if model.keys() == {"members"} and all(map(_is_built_in, model["members"])):
        return _combined(model, names)
    return _structure(model, names) if _is_built_in(model) else None


def _is_built_in(model: Any) -> bool:
    return isinstance(model, dict) and model.keys() >= {"rates", "equations", "given", "past", "floored", "lines"}


def _structure(model: Model, names: Sequence[str], prefix: str = "") -> Structure:
    def named(text: str) -> str:
        return re.sub(r"\{(\d+)\}", lambda match: names[int(match[1])], text)

    found = [Equation(f"{prefix}d({named(name)})/dt", renamed(tree, named)) for name, tree in model["rates"].items()]
    lines = [prefix + named(line) for line in model["lines"]]
    for name, tree in model["equations"].items():
        left, right = f"{prefix}{named(name)}(t)", renamed(tree, named)
        if isinstance(right, list) and right[0] == "if":
            _, signal, threshold, low, high = right
            switch = f"{prefix}switch_{named(name)}"
            found.append(Equation(switch, add(signal, -threshold)))
            found += [Equation(f"{left}, if its switch <= 0,", low), Equation(f"{left}, otherwise,", high)]
        else:
            found.append(Equation(left, right))
    code = ""
    if model.get("standalone"):  # its fitting needs our packages, and its equations do not
        code = with_fitted(files(__package__).joinpath("programs/simulation.py").read_text("utf-8"), model)
    return Structure(found, lines, model["parameters"], not model["given"], code)


def _combined(model: Model, names: Sequence[str]) -> Structure:
    letters = [chr(ord("A") + index) for index in range(len(model["members"]))]
    parts = [_structure(member, names, f"{letter}: ") for letter, member in zip(letters, model["members"], strict=True)]
    means = [
        Equation(f"{name}(t)", mul(1 / len(parts), add(*(var(f"{letter}: {name}") for letter in letters))))
        for name in names
    ]
    return Structure(
        [*means, *(equation for part in parts for equation in part.equations)],
        [line for part in parts for line in part.lines],
        sum(part.parameters for part in parts),
        all(part.complete for part in parts),
    )


def _interval(outcome: Outcome, index: int) -> tuple[np.ndarray, np.ndarray]:
    assert outcome.searched
    forecast, widths = outcome.outputs[index], np.array(outcome.searched.kept["half_widths"])
    counts = (outcome.instances[index].inputs["history"] >= 0).all(axis=0) & (forecast >= 0).all(axis=0)
    return np.maximum(forecast - widths, np.where(counts, 0, -np.inf)), forecast + widths


def pictures(outcome: Outcome) -> list[Picture]:
    """The last forecast with its interval, and the earlier ones, over the latest data."""
    last, horizon = outcome.instances[-1].answers, len(outcome.outputs[-1])
    series, (low, high) = last.series, _interval(outcome, -1)
    end = last.origin + horizon
    rows = np.arange(
        max(0, end - min(max(20 * horizon, 100), max(PICTURED_ROWS, 3 * horizon))), min(end, len(series.values))
    )
    origins = [instance.answers.origin for instance in outcome.instances]
    times = [series.timeline.labels(np.arange(origin, origin + horizon)) for origin in origins]
    drawn = []
    for column, name in enumerate(series.names[:MOST_PICTURES]):
        seen = rows[~np.isnan(series.values[rows, column])]
        layers = [
            Layer("band", times[-1], low[:, column], f"{LEVEL:.0%} interval", high[:, column]),
            Layer("line", series.timeline.labels(seen), series.values[seen, column], "observed"),
            Layer("line", times[-1], outcome.outputs[-1][:, column], "forecast"),
        ]
        earlier = [index for index, origin in enumerate(origins[:-1]) if rows[0] <= origin <= last.origin - horizon]
        layers += [
            Layer("dashes", times[at], outcome.outputs[at][:, column], "earlier forecast") for at in earlier[-1:]
        ]
        drawn.append(Picture(f"Forecast of {name} {outcome.instances[-1].name}", layers, series.time_name, name))
    return drawn


def table(outcome: Outcome) -> pd.DataFrame:
    """A series that ended long before the file does has no forecast."""
    answers, forecast = outcome.instances[0].answers, outcome.outputs[0]
    series, blocks = answers.series, {"": forecast}
    if answers.intervals:
        blocks |= zip((" low", " high"), _interval(outcome, 0), strict=True)
    columns = {series.time_name: series.timeline.labels(answers.origin + np.arange(len(forecast)))}
    for suffix, block in blocks.items():
        columns |= zip([name + suffix for name in series.names], np.where(series.ended, np.nan, block).T, strict=True)
    return pd.DataFrame(columns)
