"""The jss kind: its contract and scorer, and its problems."""

from __future__ import annotations

import dataclasses
from typing import TYPE_CHECKING, Any

import numpy as np

import mathmo_datasets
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

if TYPE_CHECKING:
    import pandas as pd

CONTRACT = (
    "solve(machines, durations) returns the start time of every operation, in an array of the same shape as both "
    "arguments: jobs x operations. machines holds int64 numbers from 0. durations is int64, or float64 if some are "
    "fractions. Each job's operations run in order, from time 0 on and without interruption, and a machine runs one at "
    "a time. A job may visit a machine twice or never. Operations of duration 0 need no machine, and pad short jobs."
)
SEARCH = ("la01", "la06", "la12", "la16", "la21", "la24", "la26", "la27", "la34", "la35")
TEST = ("la02", "la07", "la13", "la17", "la22", "la25", "la28", "la30", "la31", "la32")


def check(instance: Instance, output: Any) -> np.ndarray:
    machines, durations = np.asarray(instance.inputs["machines"]), np.asarray(instance.inputs["durations"])
    starts = np.asarray(output)
    if starts.shape != durations.shape or starts.dtype.kind not in "iuf":
        raise Infeasible(f"the start times must be numbers in an array of shape {durations.shape}")
    starts = starts.astype(float)
    if not ((starts >= 0) & (starts < 1e6 * (durations.sum() + 1))).all():  # beyond that, adding would lose precision
        raise Infeasible("a start time is negative, missing or absurdly late")
    ends = starts + durations * (1 - 1e-9)  # sums of fractions are rounded
    for job, step in np.argwhere(starts[:, 1:] < ends[:, :-1] - 1e-12 * starts[:, 1:])[:1]:
        raise Infeasible(f"operation {step + 1} of job {job} starts before operation {step} ends")
    real = durations > 0
    order = np.lexsort((starts[real], machines[real]))
    machine, start, end = machines[real][order], starts[real][order], ends[real][order]
    for index in np.flatnonzero((machine[1:] == machine[:-1]) & (start[1:] < end[:-1]))[:1]:
        raise Infeasible(f"two operations overlap on machine {machine[index]}")
    return starts


def makespan(instance: Instance, starts: np.ndarray) -> float:
    return round(float((starts + instance.inputs["durations"]).max()), 9)


def adopt(instance: Instance) -> Instance:
    machines, durations = (np.asarray(instance.inputs.get(name, [])) for name in ("machines", "durations"))
    shaped = machines.ndim == 2 and machines.shape == durations.shape and durations.dtype.kind in "iuf"
    if not (
        shaped and machines.dtype.kind in "iu" and durations.any() and (np.minimum(machines, durations) >= 0).all()
    ):
        raise InputError("A jss instance needs 'machines' and 'durations', both jobs x operations, and none negative.")
    durations = durations.astype(float if durations.dtype.kind == "f" else np.int64)
    return dataclasses.replace(instance, inputs={"machines": machines.astype(np.int64), "durations": durations})


def stand_in(like: Instance, rng: np.random.Generator) -> Instance:
    machines = rng.permuted(np.tile(np.arange(3), (4, 1)), axis=1)
    durations = rng.integers(1, 20, machines.shape).astype(np.asarray(like.inputs["durations"]).dtype)
    return Instance({"machines": machines, "durations": durations})


def read_all(file: Any) -> list[Instance]:
    from .reader import read_shops  # pandas is slow to import, and the bundled instances do without

    return read_shops(file)


def read(file: Any) -> Instance:
    shops = read_all(file)
    if len(shops) > 1:
        raise InputError(f"{file} holds {len(shops)} instances. Put the one to solve in a file of its own.")
    return shops[0]


def table(outcome: Outcome) -> pd.DataFrame:
    """The file's own operations, in its own order and with its own labels, and when each runs."""
    rows, starts = outcome.instances[0].answers.copy(), outcome.outputs[0]
    start = starts[rows.pop("job index"), rows["operation"]]
    whole = rows["duration"].dtype.kind == "i" and (start == start.round()).all()
    rows["start"] = start.astype(np.int64) if whole else start.round(9)
    return rows.assign(end=(rows["start"] + rows["duration"]).round(9))


def pictures(outcome: Outcome) -> list[Picture]:
    instance, starts = outcome.instances[-1], outcome.outputs[-1]
    machines, durations = np.asarray(instance.inputs["machines"]), np.asarray(instance.inputs["durations"])
    jobs, machines = np.arange(len(starts)).astype(object), machines.astype(object)
    if (rows := instance.answers) is not None:  # the file's own labels
        jobs[rows["job index"]], machines[rows["job index"], rows["operation"]] = rows["job"], rows["machine"]
    bars = [
        Layer(
            "bars", start[time > 0], [str(each) for each in machine[time > 0]], f"job {job}", (start + time)[time > 0]
        )
        for job, start, machine, time in zip(jobs, starts, machines, durations, strict=True)
    ]
    return [Picture(f"Schedule of {instance.name or 'the last shop'}", bars, "time", "machine")]


KIND = Kind(
    "jss",
    CONTRACT,
    [Objective("makespan", "min", makespan, "The time at which the last operation ends", scale="gap"), SECONDS],
    check=check,
    adopt=adopt,
    stand_in=stand_in,
    read=read,
    table=table,
    pictures=pictures,
    packages=("numpy", "scipy", "numba", "ortools", "pyomo", "highspy"),
    seconds=60,
)


def bundled(*names: str) -> list[Instance]:
    shops = mathmo_datasets.job_shops()
    return [
        Instance(
            {key: np.array(shops[name][key], dtype=np.int64) for key in ("machines", "durations")},
            name=name,
            optimum=shops[name]["optimum"],
        )
        for name in names or shops
    ]


def build(*files: Any, **options: Any) -> Problem:
    description = "Schedule every job's operations on their machines, so that the last ends as early as possible."
    if files or options:
        search, sealed = read_instances(read_all, files, **options)
        return Problem("jss", description, KIND, search, sealed, notes=[each.name for each in [*search, *sealed]])
    note = f"Lawrence's instances {', '.join(SEARCH)}, and 10 more sealed for the test."
    return Problem("jss", description, KIND, bundled(*SEARCH), bundled(*TEST), notes=[note])
