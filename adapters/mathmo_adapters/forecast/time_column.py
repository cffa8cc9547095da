"""Finding the times in a table: a column of dates or numbers, parts of a date, or the header."""

import re
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mathmo import InputError
from mathmo.tables import find_column, numbers, require_column
from mathmo.tables.dates import MONTHS, is_dates, parse_dates

UNITS = ("year", "quarter", "month", "week", "day", "hour", "minute", "second", "period", "step", "generation")
NAMES = ["date", "datetime", "timestamp", "time", "ds", "yr", *UNITS, *(f"{unit}s" for unit in UNITS), "t"]
PARTS = ("year", "quarter", "month", "week", "day", "hour", "minute", "weekday", "day of week")
EPOCHS: list[tuple[float, float, Any, str]] = [
    (10_000, 80_000, "D", "1899-12-30"),
    (1e8, 4e9, "s", "1970-01-01"),
    (1e11, 4e12, "ms", "1970-01-01"),
]
MOST_STEPS = 1_000_000
REMEDY = "give --date-order dmy or mdy"


class Times(NamedTuple):
    name: str
    values: pd.Series
    columns: list[Hashable]
    """Those that say when, and so are no series."""
    order: str | None = None


def find_times(table: pd.DataFrame, named: str | None, order: str | None) -> Times:
    dated = [name for name, cells in table.items() if is_dates(cells)]
    if named is not None:
        column = named if named in table.columns else require_column(table, named)
    elif dated:
        column = max(dated, key=lambda name: table[name].nunique())
    elif joined := _from_parts(table):
        return joined
    elif (column := _numbered(table)) is None:
        if words := [name for name, cells in table.items() if cells.is_unique and cells.dtype.kind not in "iuf"]:
            _dates(table, words[0], table[words[0]].ffill().bfill(), order)  # these must be times, so say what is wrong
        return Times("step", pd.Series(np.arange(1, len(table) + 1), table.index), [])
    cells, used = table[column], [column, *dated]
    if cells.dtype.kind in "iuf" and not _packed(cells):
        numbers(table, [column], missing=True)
        return Times(heading(column), _counted_dates(cells), used)
    for name, clock in table.drop(columns=used).select_dtypes(exclude="number").items():
        if clock.dropna().astype("str").str.fullmatch(r"\d\d?:\d\d(:\d\d)?( ?[AaPp][Mm])?").mean() == 1:
            cells, used = cells.astype("str").str.removesuffix(" 00:00:00") + " " + clock.astype("str"), [*used, name]
            break
    times, order = _dates(table, column, cells, order)
    parts = {part: found for part in PARTS if (found := find_column(table, part)) not in (None, column)}
    if "hour" in parts and table[parts["hour"]].dtype.kind in "iuf" and times.nunique() < len(times) / 2:
        times = times + pd.to_timedelta(table[parts["hour"]], unit="h")
    return Times(heading(column), times, [*used, *parts.values()], order)


def check_steps(source: str, steps: int) -> None:
    if steps > MOST_STEPS:
        raise InputError(f"{source} is over the limit of {MOST_STEPS:,} steps of time.")


def heading(column: Hashable) -> str:
    return f"column {column + 1}" if isinstance(column, int) else str(column)


def _dates(table: pd.DataFrame, column: Hashable, cells: pd.Series, order: str | None) -> tuple[pd.Series, str]:
    check_steps(table.attrs["name"], cells.nunique())  # parsing so many would take long
    return parse_dates(cells, f"{table.attrs['name']}, time column {heading(column)!r}", order, REMEDY)


def _packed(cells: pd.Series) -> bool:
    """Numbers such as 20240131 or 202401."""
    digits = cells.dropna().astype("str").str.removesuffix(".0")
    return bool(digits.str.fullmatch(r"(1[6-9]|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])?").all())


def _counted_dates(cells: pd.Series) -> pd.Series:
    """A spreadsheet's days or a Unix clock's ticks as dates, where the column's name says that they are."""
    for low, high, unit, epoch in EPOCHS if re.search("date|stamp", heading(cells.name).casefold()) else ():
        if cells.dropna().between(low, high).all():
            return (pd.Timestamp(epoch) + pd.to_timedelta(cells, unit=unit)).dt.round("s" if unit == "D" else "ms")
    return cells


def _from_parts(table: pd.DataFrame) -> Times | None:
    """A year beside a month, a quarter or a week, and perhaps a day and an hour."""
    found = {part: column for part in PARTS if (column := find_column(table, part)) is not None}
    within = next((part for part in ("month", "quarter", "week") if part in found), None)
    if "year" not in found or within is None:
        return None
    text = {part: table[column].astype("str").str.removesuffix(".0") for part, column in found.items()}
    mark = {"month": "", "quarter": "q", "week": "w"}[within]
    cells = text["year"] + "-" + mark + text[within].str.lower().str.removeprefix(mark)
    if within == "month" and "day" in text:
        cells += "-" + text["day"] + (" " + text["hour"] + ":00" if "hour" in text else "")
    return Times("date", _dates(table, found[within], cells, None)[0], list(found.values()))


def _numbered(table: pd.DataFrame) -> Hashable | None:
    """A column with a time's name, or else one that runs in even steps."""
    named = [column for name in NAMES if (column := find_column(table, name)) is not None]
    named += [name for name in table.columns if str(name).casefold().replace("_", " ").split(" ")[0] in NAMES]
    # A column T may be a temperature, and "day care" a count.
    likely = [name for name in named if str(name).casefold() in NAMES[:-1] or _in_order(table[name], 0.5)]
    likely += [name for name in named if str(name).casefold() == "t" and table[name].is_monotonic_increasing]
    if likely:
        return max(likely, key=lambda name: (table[name].nunique(), -likely.index(name)))
    even = [name for index, name in enumerate(table.columns) if _in_order(table[name], 0.95 if index else 0.75)]
    return even[0] if even and table.shape[1] > 1 else None


def _in_order(cells: pd.Series, share: float) -> bool:
    """Whether that share of the steps between its distinct numbers are much alike."""
    if cells.dtype.kind not in "iuf" or len(gaps := np.diff(cells.dropna().unique())) < 2:
        return False
    return bool(np.isclose(gaps, np.median(gaps), rtol=0.15, atol=0).mean() >= share)


def upright(table: pd.DataFrame) -> pd.DataFrame:
    """A table with times or months in its header, turned so that time runs down."""
    if list(table.columns) == list(range(table.shape[1])) and table.shape[1] > max(len(table), 10):
        table = table.iloc[1:].set_axis([str(cell).removesuffix(".0") for cell in table.iloc[0]], axis="columns")
    months = [name for name in table.columns if str(name).casefold()[:3] in MONTHS]
    if len(months) == len(MONTHS) and (year := find_column(table, "year")) is not None:  # a row a year
        long = pd.DataFrame({"year": table[year].repeat(len(months)), "month": months * len(table)})
        long = long.assign(value=numbers(table, months, missing=True).ravel()).reset_index(drop=True)
        long.attrs = table.attrs
        return long
    timed = [name for name in table.columns if str(name).isdigit() and isinstance(name, str)]
    timed = timed or [name for name in table.columns[:5000] if table.shape[1] > 10 and is_dates(pd.Series([name]))]
    if len(timed) < max(10, table.shape[1] / 2) or any(is_dates(table[name]) for name in table.columns[:3]):
        return table
    labels = table.drop(columns=timed).select_dtypes(exclude="number").fillna("")
    names = [" ".join(filter(None, map(str, row))) or f"row {index}" for index, *row in labels.itertuples()]
    if len(set(names)) < len(names):
        raise InputError(f"{table.attrs['name']} has times in its header, but two of its rows have the same name.")
    turned = pd.DataFrame(numbers(table, timed, missing=True).T, range(1, len(timed) + 1), names)
    turned.insert(0, "time", pd.to_numeric(timed) if str(timed[0]).isdigit() else timed)
    turned.attrs = table.attrs
    return turned
