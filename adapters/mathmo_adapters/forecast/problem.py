"""The forecast kind, and its problem for a user's file."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from mathmo import INTERPRETABILITY, InputError, Instance, Kind, Objective, Problem, Rule
from mathmo_adapters.tabular.names import listed

from .origins import Answers, filled, instance_at, naive_errors, split
from .presenting import describe, pictures, table
from .reader import Series, chosen, read_series
from .scoring import LEVEL, check, score

MOST_HORIZON, SHOWN_SERIES = 2000, 3
CONTRACT = (
    "fit(history, seasons, horizon, step) returns the fitted state as plain data: numbers, text, lists, dicts and "
    "numpy arrays. predict(fitted, steps) runs in another process and returns a steps x k array, the rows that follow "
    "the history, so the state must hold the last rows that it needs. history is an n x k float64 array with no "
    "missing value: one row a time step, oldest first, and one column a series. seasons lists the periods, in steps, "
    "that were found in the history, shortest first; it may be empty and they are floats. horizon is the number of "
    "steps that predict will be asked for. step is the time between rows, as the unit for rates. A forecast that is "
    "not finite, or that runs far outside the history's range, fails."
)


def stand_in(like: Instance, rng: np.random.Generator) -> Instance:
    rows = np.arange(40)[:, None]
    phases = rng.uniform(0, 6, like.inputs["history"].shape[1])
    history = 3 + np.sin(rows + phases) + rng.uniform(0, 0.3, (len(rows), len(phases)))
    return Instance({"history": history, "seasons": [6.0], "horizon": 3, "step": 1.0}, query={"steps": 3})


def read(file: Any, names: list[str], horizon: int, spacing: str, intervals: bool, reading: dict[str, Any]) -> Instance:
    """All of a file, to forecast on from its end."""
    series = read_series(file, wanted=names, **reading).only(names)
    series = dataclasses.replace(series.rows(series.spans[0].min(), series.spans[1].max()), names=names)
    if series.timeline.spacing != spacing and (series.timeline.unit == "number") == spacing[-1].isdigit():
        raise InputError(f"{series.source} has steps of {series.timeline.spacing}, but the run had {spacing}.")
    scales = naive_errors(filled(series.values), horizon)
    return instance_at(Answers(series, len(series.values), scales, intervals), horizon)


KIND = Kind(
    "forecast",
    CONTRACT,
    [
        Objective("rmse", "min", None, "Forecast error, in units of each series' usual naive error", scale="log"),
        INTERPRETABILITY,
    ],
    check=check,
    stand_in=stand_in,
    score=score,
    read=read,
    table=table,
    describe=describe,
    pictures=pictures,
    packages=("numpy", "scipy", "numba", "statsmodels", "sklearn", "pysindy", "mathmo_tpsr"),
    rule=Rule("rmse", "interpretability", margin=0.02, standard_errors=0.5),
    also={"most accurate": Rule("rmse", margin=0.0)},
    seconds=45,
)


def build(*files: Any, horizon: int | None = None, **options: Any) -> Problem:
    if not files:
        raise InputError("Name a file of time series: mathmo run forecast FILE --horizon H")
    return problem_of("forecast", "Forecast time series.", files, horizon, **options)


def problem_of(
    name: str,
    description: str,
    files: Sequence[Any],
    horizon: int | None,
    columns: str | Sequence[str] = (),
    where: str | Sequence[str] = (),
    time_column: str | None = None,
    date_order: str | None = None,
    intervals: bool = False,
    usual_horizon: int | None = None,
    narrow: Any = lambda series: series,
) -> Problem:
    """With no horizon it is the usual one, where the file is long enough. `narrow` picks series when no user does."""
    if len(files) > 1:
        raise InputError(f"{name} takes one file. Put the series side by side in it.")
    if horizon is not None and not (isinstance(horizon, int | np.integer) and 1 <= horizon <= MOST_HORIZON):
        raise InputError(f"The horizon must be a whole number of steps from 1 to {MOST_HORIZON}, not {horizon}.")
    reading: dict[str, Any] = {"time_column": time_column, "where": listed(where), "date_order": date_order}
    series = read_series(files[0], wanted=listed(columns), **reading)
    series = chosen(series if columns else narrow(series), listed(columns))
    usual = usual_horizon or round(next(iter(series.timeline.calendar), 10))
    horizon = int(horizon or max(1, min(usual, len(series.values) // 8)))
    search, test, sealed = split(series, horizon)
    if series.date_order != "ymd":  # the next file of a series is spelt like this one
        reading["date_order"] = series.date_order
    context = {"names": series.names, "horizon": horizon, "spacing": series.timeline.spacing}
    shown = [*(f"rmse {each}" for each in series.names if len(series.names) <= SHOWN_SERIES), "coverage"]
    headings = "" if series.named_by_cells else f", in this order: {', '.join(series.names)}"
    size = f"{len(search[-1].inputs['history'])} rows of {len(series.names)} series{headings}"
    return Problem(
        name,
        f"{description} The horizon is {horizon} steps, and the history has up to {size}.",
        dataclasses.replace(KIND, shown=shown),
        search,
        test,
        context=context | {"intervals": intervals, "reading": reading},
        notes=_understood(series, search, test, sealed),
    )


def _understood(series: Series, search: list[Instance], test: list[Instance], sealed: int) -> list[str]:
    rows, inputs = len(series.values), search[-1].inputs
    first, validated, tested, last = series.timeline.labels([0, search[0].answers.origin, sealed, rows - 1])
    seasons = " and ".join(f"{period:g}" for period in inputs["seasons"])
    missing = int(np.isnan(series.values).sum())
    return [
        f"Series: {', '.join(series.names)}.",
        f"Time: {series.time_name}, {rows} steps of {series.timeline.spacing} from {first} to {last}. "
        + (f"A season or cycle repeats every {seasons} steps." if seasons else "No season or cycle was found."),
        *series.notes,
        *[f"{missing} missing values are bridged for fitting, and not scored."] * bool(missing),
        f"Horizon: {inputs['horizon']} steps. Validation: {len(search)} rolling origins from {validated}. "
        f"Sealed test: {len(test) - 1} origins from {tested}, then a last fit to all rows.",
        f"rmse counts each series in units of its usual naive error. coverage is of the {LEVEL:.0%} interval.",
    ]
