"""From a wide or long table to series on an even grid of times."""

import dataclasses
import difflib
import itertools
import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from mathmo import InputError
from mathmo.tables import Limits, labels, numbers, read_table, require_column, spelling_key

from .programs.working import is_running_total
from .time_column import Times, check_steps, find_times, heading, upright
from .timeline import Timeline, regular

FEWEST_ROWS, MOST_SERIES, MOST_CELLS = 12, 50, 5_000_000
ROW_NUMBERS = r"column 1|unnamed.*|index|id|row ?(names?|numbers?)?|no\.?|#|x|t|time|step"


@dataclass(frozen=True)
class Series:
    """`values` has a row for each time of the grid and a column for each name, with NaN where nothing was seen."""

    source: str
    time_name: str
    timeline: Timeline
    names: list[str]
    values: np.ndarray
    notes: list[str]
    date_order: str | None
    named_by_cells: bool
    """Whether the names are values of the table, and not its headings."""

    def only(self, wanted: Sequence[str]) -> Self:
        known = {spelling_key(name): index for index, name in enumerate(self.names)}
        columns = []
        for name in wanted:
            if spelling_key(name) not in known:
                near = difflib.get_close_matches(name, self.names, 8, 0)
                raise InputError(f"{self.source} has no series named {name!r}. It has: {', '.join(near)}.")
            columns.append(self.names.index(name) if name in self.names else known[spelling_key(name)])
        return dataclasses.replace(self, names=[self.names[at] for at in columns], values=self.values[:, columns])

    def rows(self, first: int, last: int) -> Self:
        timeline = dataclasses.replace(self.timeline, start=self.timeline.start + first * self.timeline.step)
        return dataclasses.replace(self, timeline=timeline, values=self.values[first : last + 1])

    def noting(self, *notes: str) -> Self:
        return dataclasses.replace(self, notes=[*self.notes, *notes])

    @property
    def spans(self) -> tuple[np.ndarray, np.ndarray]:
        """The first and the last row that each series was seen in."""
        seen = ~np.isnan(self.values)
        return seen.argmax(axis=0), len(seen) - 1 - seen[::-1].argmax(axis=0)

    @property
    def ended(self) -> np.ndarray:
        """Which series stop well before the others."""
        return self.spans[1] < len(self.values) - 1 - max(3, 0.1 * len(self.values))


def read_series(
    file: Any,
    time_column: str | None = None,
    where: Sequence[str] = (),
    date_order: str | None = None,
    wanted: Sequence[str] = (),
) -> Series:
    """Every series in the file. Stray text is an error in a column of numbers, unless only others are `wanted`."""
    given = _filtered(read_table(file, limits=Limits() if where else Limits(rows=MOST_CELLS)), where)
    table = upright(given)
    turned = table is not given
    source, times = table.attrs["name"], find_times(table, time_column, date_order)
    columns = [name for name in table.columns if name not in times.columns and _holds_numbers(table[name], times)]
    if wanted and {*map(spelling_key, wanted)} <= {spelling_key(heading(name)) for name in columns}:
        columns = [name for name in columns if spelling_key(heading(name)) in map(spelling_key, wanted)]
    if (undated := times.values.isna() & table[columns].notna().any(axis=1)).any():
        raise InputError(f"{source}, row {undated.idxmax()}, column {times.name!r}: the time is missing.")
    table, times = table[times.values.notna()], times._replace(values=times.values.dropna())
    keys = _keys(table, times)
    if not (columns := [name for name in columns if name not in keys]):
        raise InputError(f"{source} has no column of numbers to forecast beside the time column {times.name!r}.")
    if (count := times.values.nunique()) < FEWEST_ROWS:
        raise InputError(f"{source} has too few rows: {count} times, where a forecast needs {FEWEST_ROWS}.")
    timeline, rows, even = regular(times.values)
    _check_grid(source, timeline, rows)
    values = pd.DataFrame(numbers(table, columns, missing=True), columns=[heading(name) for name in columns])
    groups = [" ".join(parts) for parts in zip(*(labels(table, key) for key in keys), strict=True)]
    wide = _spread(source, values, rows, groups) if keys else values.groupby(rows).mean()
    if (wide := wide.reindex(range(rows.max() + 1)).dropna(axis=1, how="all")).empty:
        raise InputError(f"{source} holds no values to forecast.")
    notes = [f"The table is long, with its series named by {' and '.join(map(heading, keys))}."] if keys else []
    if not even or len(np.unique(rows)) < count:
        notes.append("The times are uneven, so each row goes to the nearest step, and rows on one step are averaged.")
    names, grid = list(wide.columns), wide.to_numpy(copy=True)
    series = Series(source, times.name, timeline, names, grid, notes, times.order, turned or bool(keys))
    series = _without_dead_totals(series)
    return series.rows(series.spans[0].min(), series.spans[1].max())


def _filtered(table: pd.DataFrame, conditions: Sequence[str]) -> pd.DataFrame:
    for condition in conditions:
        name, equals, value = condition.partition("=")
        if not equals:
            raise InputError(f"--where takes COLUMN=VALUE, not {condition!r}.")
        cells = table[require_column(table, name)].astype("str").str.removesuffix(".0").fillna("")
        if (table := table[cells.map(spelling_key) == spelling_key(value)]).empty:
            raise InputError(f"No row has {condition}. That column holds: {', '.join(cells.unique()[:8])}.")
    return table


def _holds_numbers(cells: pd.Series, times: Times) -> bool:
    if cells.dtype.kind in "iuf":
        counts_rows = re.fullmatch(ROW_NUMBERS, heading(cells.name).casefold()) and cells.diff().abs().median() == 1
        return bool(cells.notna().any() and not (counts_rows and cells.is_unique and times.columns))
    sample = cells.dropna().iloc[:1000].astype("str")
    return bool(sample.str.fullmatch(r"[-+$€£]?[\d.,\s]+(?:[eE][-+]?\d+)?\s?[%€]?").mean() > 0.5)


def _keys(table: pd.DataFrame, times: Times) -> list[Hashable]:
    """The fewest columns that tell apart the rows of one time, in a long table."""
    repeated = times.values.duplicated(keep=False)
    if not repeated.any():
        return []
    others = table.drop(columns=times.columns).dropna(axis=1)
    others = others.loc[:, (others.nunique() > 1) & (others.nunique() <= len(table) / 4)]
    codes = [name for name in others if others[name].dtype.kind in "iu" and _is_code(others[name], times.values)]
    names = [*others.select_dtypes(exclude="number").columns, *codes][:8] if repeated.mean() > 0.5 else []
    for keys in itertools.chain.from_iterable(itertools.combinations(names, size) for size in (1, 2, 3)):
        clashes = pd.concat([times.values, *(table[key] for key in keys)], axis=1).duplicated(keep=False)
        if not clashes.any():
            return list(keys)
        repeated = min(repeated, clashes, key=np.sum)
    time = times.values[repeated].iloc[0]
    first, second = times.values.index[repeated & (times.values == time)][:2]
    raise InputError(
        f"{table.attrs['name']}, rows {first} and {second}: duplicate time {str(time).removesuffix(' 00:00:00')} in "
        f"column {times.name!r}. Keep one row for each time and series, or name another --time-column."
    )


def _is_code(cells: pd.Series, times: pd.Series) -> bool:
    """A whole number that names a series is there at most times, unlike a count."""
    return bool(cells.value_counts().median() > times.nunique() / 2)


def _check_grid(source: str, timeline: Timeline, rows: np.ndarray) -> None:
    distinct = np.unique(rows)
    if distinct[-1] >= 5 * len(distinct):
        widest = int(np.diff(distinct).argmax())
        before, after = timeline.labels(distinct[widest : widest + 2])
        raise InputError(f"{source} is mostly gaps at steps of {timeline.spacing}, such as from {before} to {after}.")
    check_steps(source, distinct[-1] + 1)


def _spread(source: str, values: pd.DataFrame, rows: np.ndarray, groups: list[str]) -> pd.DataFrame:
    """One column for each group and measurement. A measurement that all groups share, such as weather, gets one."""
    names = sorted(set(groups))
    if len(names) * rows.max() > MOST_CELLS:
        raise InputError(f"{source} has too many series. Choose some with --where COLUMN=VALUE.")
    wide, found = values.groupby([rows, np.array(groups)]).mean().unstack(), {}
    for name in values.columns:
        block = pd.DataFrame(wide[name])[names]
        if values.shape[1] > 1 and (block.nunique(axis=1) <= 1).all() and (block.count(axis=1) > 1).any():
            found[name] = block.mean(axis=1)
        else:
            found |= {f"{group} {name}" if values.shape[1] > 1 else group: block[group] for group in names}
    return pd.DataFrame(found)


def _without_dead_totals(series: Series) -> Series:
    """A running total that drops to 0 and stays there was no longer being counted."""
    for name, column in zip(series.names, series.values.T, strict=True):
        counted = np.flatnonzero(np.nan_to_num(column))
        if len(counted) >= FEWEST_ROWS and (column[counted[-1] :] == 0).any() and is_running_total(column[counted]):
            column[counted[-1] + 1 :] = np.nan
            when = series.timeline.labels([counted[-1]])[0]
            series = series.noting(f"The running total {name} drops to 0 after {when}, so it counts as missing there.")
    return series


def chosen(series: Series, columns: Sequence[str]) -> Series:
    """The named series over the stretch that they share, or else all that vary and span most of the file."""
    if columns:
        names = [part.strip() for each in columns for part in ([each] if each in series.names else each.split(","))]
        series = series.only(list(dict.fromkeys(names)))
    else:
        rows, seen = len(series.values), (~np.isnan(series.values)).sum(axis=0)
        reasons = {
            "never change": np.nanmax(series.values, axis=0) == np.nanmin(series.values, axis=0),
            "end early": series.ended,
            "start late or are mostly empty": (series.spans[0] > rows / 4) | (seen < rows / 5),
        }
        kept = np.ones(len(series.names), bool)
        for reason, unfit in reasons.items():
            if (kept & unfit).any() and (kept & ~unfit).any():
                left_out = ", ".join(np.compress(kept & unfit, series.names))
                series = series.noting(f"Left out, as they {reason}: {left_out:.400}. --columns takes them in.")
                kept &= ~unfit
        series = series.only(np.compress(kept, series.names).tolist())
    if len(series.names) > MOST_SERIES:
        raise InputError(f"{series.source} has {len(series.names)} series. Choose up to {MOST_SERIES} with --columns.")
    first, last = series.spans
    series = series.rows(first.min(), last.max()) if not columns else series.rows(first.max(), last.min())
    if (fewest := (~np.isnan(series.values)).sum(axis=0).max(initial=0)) < FEWEST_ROWS:
        raise InputError(
            f"{series.source} has too few rows: {fewest} with values, where a forecast needs {FEWEST_ROWS}."
        )
    return series
