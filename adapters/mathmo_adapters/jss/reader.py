"""Users' job shops: OR-Library and Taillard files, or a table of job, machine and duration."""

import dataclasses
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from mathmo import InputError, Instance, tables

from .problem import bundled

MOST_OPERATIONS, MOST_CELLS = 10_000, 1_000_000
JOB = ("job", "job id", "job name", "job no", "job number", "jobs")
MACHINE = (
    "machine",
    "machine id",
    "machine name",
    "machine no",
    "machine number",
    "resource",
    "work center",
    "station",
)
DURATION = ("duration", "processing time", "process time", "time", "minutes", "hours")
STEP = ("operation", "step", "sequence", "seq", "op", "operation id", "order", "position", "task")
ROW_OF_NUMBERS = re.compile(r"[\s,;]*[-+]?\d[-+\d.\s,;]*")


def read_shops(file: Any) -> list[Instance]:
    """The instances, whose answers are the file's operations with its own labels."""
    name, text = tables.name_of(file), "" if tables.is_table(file) else tables.read_text(file)
    if tables.is_table(file) or re.search(r"(?im)^(?=.*\bjob\b)(?=.*\bmachine\b)(?=.*(dur|time))[^#\d]*$", text[:2000]):
        shops = [_shop(name, _from_table(tables.read_table(file, limits=tables.Limits(MOST_OPERATIONS))))]
    else:
        shops = [_shop(name, operations) for operations in _from_text(name, text)]
    if not shops:
        raise InputError(f"{name} is no job shop: it has no line with the numbers of jobs and machines.")
    optima = {known.fingerprint: known.optimum for known in bundled()}
    return [dataclasses.replace(shop, optimum=optima.get(shop.fingerprint)) for shop in shops]


def _check_size(name: str, operations: int) -> None:
    if operations > MOST_OPERATIONS:
        raise InputError(f"{name} has {operations:,} operations, and the limit is {MOST_OPERATIONS:,}.")


def _shop(name: str, rows: pd.DataFrame) -> Instance:
    """From one row for each operation, with each job's rows in order."""
    times = rows["duration"].to_numpy(dtype=float)
    if (times < 0).any():
        raise InputError(f"{name}: job {rows['job'][times < 0].iloc[0]} has a negative duration.")
    if not 0 < times.sum() < 1e12 or ((times != times.round(9)).any() and times[times > 0].min() < 1e-3):
        raise InputError(f"{name}: the durations are all 0, or too large or small to add up. Use another unit.")
    job, step = pd.factorize(rows["job"])[0], rows.groupby("job").cumcount().to_numpy()
    shape = job.max() + 1, step.max() + 1
    if shape[0] * shape[1] > MOST_CELLS:
        raise InputError(f"{name}: jobs times the longest job's operations is over the limit of {MOST_CELLS:,}.")
    machines = np.zeros(shape, np.int64)
    durations = np.zeros(shape, np.int64 if (times == times.round()).all() else float)
    # Numbered machines keep their order, so that a published instance is the same in every format.
    numbered = bool(rows["machine"].str.fullmatch("[0-9]{1,9}").all())
    machines[job, step] = pd.factorize(rows["machine"].astype(int) if numbered else rows["machine"], sort=numbered)[0]
    durations[job, step] = times
    answers = rows.assign(**{"job index": job}, operation=step, duration=durations[job, step])
    answers = answers[["job index", "job", "operation", "machine", "duration"]].reset_index(drop=True)
    summary = f"{name}: {shape[0]} jobs, {machines.max() + 1} machines, {len(rows)} operations"
    return Instance({"machines": machines, "durations": durations}, answers, name=summary)


def _from_table(table: pd.DataFrame) -> pd.DataFrame:
    name = table.attrs["name"]
    if list(table.columns) == [0, 1, 2]:
        table = table.set_axis(["job", "machine", "duration"], axis="columns")
    job, machine, duration = (tables.require_column(table, *names) for names in (JOB, MACHINE, DURATION))
    rows = pd.DataFrame({"job": tables.labels(table, job), "machine": tables.labels(table, machine)})
    rows["duration"] = tables.numbers(table, [duration])[:, 0]
    steps = [tables.find_column(table, word) for word in STEP]
    steps = [step for step in steps if step is not None and pd.api.types.is_numeric_dtype(table[step])]
    if not steps:
        return rows
    rows["step"] = tables.numbers(table, steps[:1])[:, 0]
    for row in np.flatnonzero(rows.duplicated(["job", "step"]))[:1]:
        raise InputError(f"{name}, row {table.index[row]}: job {rows['job'][row]} has that {steps[0]} twice.")
    return rows.iloc[np.lexsort((rows["step"], pd.factorize(rows["job"])[0]))]


def _from_text(name: str, text: str) -> Iterator[pd.DataFrame]:
    """After a line with the numbers of jobs and machines come machine and duration pairs, or else Taillard's tables."""
    lines = _numeric_lines(name, text)
    for line, heading in lines:
        if not 2 <= len(heading) <= 6 or any(value < 1 or value % 1 for value in heading[:2]):
            raise InputError(f"{name}, line {line}: expected the numbers of jobs and machines, or the end of the file.")
        jobs, width = int(heading[0]), int(heading[1])
        _check_size(name, jobs * width)
        rows = _take(name, lines, jobs)
        taillard = len(rows[0][1]) == width
        rows += _take(name, lines, jobs) if taillard else []
        for line, row in rows:
            if len(row) != (expected := width if taillard else 2 * width):
                raise InputError(f"{name}, line {line}: expected {expected} numbers, and found {len(row)}.")
        grid = np.array([row for _, row in rows])
        durations, machines = (grid[:jobs], grid[jobs:]) if taillard else (grid[:, 1::2], grid[:, ::2])
        for job, step in np.argwhere((machines < 0) | (machines > width - (0 in machines)) | (machines % 1 > 0))[:1]:
            line = rows[job + jobs * taillard][0]
            raise InputError(f"{name}, line {line}: there is no machine {machines[job, step]:g} among {width}.")
        labels = {"job": np.arange(jobs).repeat(width), "machine": machines.astype(int).ravel()}
        yield pd.DataFrame(labels).astype("str").assign(duration=durations.ravel())


def _numeric_lines(name: str, text: str) -> Iterator[tuple[int, list[float]]]:
    for number, line in enumerate(text.split("\n"), 1):
        if ROW_OF_NUMBERS.fullmatch(content := line.partition("#")[0]):
            try:
                yield number, [float(word) for word in re.split(r"[\s,;]+", content) if word]
            except ValueError:
                raise InputError(f"{name}, line {number} has something that is not a number.") from None


def _take(name: str, lines: Iterator[tuple[int, list[float]]], count: int) -> list[tuple[int, list[float]]]:
    rows = [row for _, row in zip(range(count), lines, strict=False)]
    if len(rows) < count:
        raise InputError(f"{name} has {len(rows)} rows that hold only numbers, where its {count} jobs need one each.")
    return rows
