"""Decides what each column is, and leaves out those that give the answer away. It never sees the sealed rows."""

from collections.abc import Collection, Hashable
from typing import Any

import numpy as np
import pandas as pd

from mathmo import InputError

from . import names, raw, survey

MOST_LEVELS, DECISIVE = 100, 0.95
DATE = r"(\d{1,4}[-/.]\d\d?[-/.]\d{1,4}|\d\d?[- ]?[a-z]{3,9}[- ]?\d{2,4}|[a-z]{3,9} \d\d?, \d{4})([ t].*)?"


def understand(cells: pd.Series, coded: bool) -> dict[str, Any]:
    """How to encode a column. Only categories that many rows share get a name, since the names are shown."""
    column: dict[str, Any] = {
        "name": str(cells.name),
        "levels": None,
        "missing": survey.no_answer_codes(cells) if coded else [],
    }
    if pd.api.types.is_numeric_dtype(cells):
        if not (survey.is_category(cells) if coded else names.of_a_key(cells.name) and cells.nunique() <= 50):
            return column
        cells = cells.dropna().map(raw.label)
    counts = cells.value_counts()
    sample = [raw.number(cell) for cell in counts.index[:1000]]
    numbers = sum(value is not None and abs(value) < 1e9 for value in sample)  # longer ones are codes
    if (
        numbers > max(10, len(sample) / 2)
        and sample.count(None) <= max(3, len(sample) / 20)
        and not names.of_a_key(cells.name)
    ):
        return column
    levels: dict[str, list[Any]] = {}
    for cell, count in counts.items():
        levels.setdefault(raw.label(cell), [str(cell), 0])[1] += count
    blank, fewest = raw.NO_VALUE | set(map(raw.label, column["missing"])), 10 if len(cells) >= 500 else 5
    common = sorted((-count, key) for key, (_, count) in levels.items() if count >= fewest and key not in blank)
    return column | {"levels": [levels[key][0] for key in sorted(key for _, key in common[:MOST_LEVELS])]}


def unusable(cells: pd.Series) -> str | None:
    """Why the column's name or form rules it out."""
    filled, distinct = cells.dropna(), cells.nunique()
    if names.of_a_person(cells.name) or (names.of_a_key(cells.name) and distinct > min(50, len(filled) / 2)):
        return "an identifier"
    if pd.api.types.is_numeric_dtype(cells):
        whole = distinct >= 0.98 * len(cells) and cells.dtype != bool and (filled % 1 == 0).all()
        if whole and (
            np.ptp(filled) < 3 * distinct or filled.is_monotonic_increasing or filled.is_monotonic_decreasing
        ):
            return "a row number or an identifier"
        return "a follow-up time" if names.of_follow_up(cells.name) and distinct > 4 else None
    if len(filled) and filled[:200].astype("str").str.fullmatch(DATE, case=False).mean() > 0.8:
        return "a date"
    return None


def gives_away(values: np.ndarray, event: np.ndarray, category: bool) -> str | None:
    """Why the column alone all but decides the outcome, if it does."""
    missing = np.isnan(values)
    if _agreement(missing.astype(int), event) >= DECISIVE or _one_sided(missing, event) or _one_sided(~missing, event):
        return "whether it is filled in gives the outcome away"
    distinct, cells = np.unique(values, return_inverse=True)
    usual = [cells == np.bincount(cells[event == side]).argmax() for side in (0, 1)]
    if not category:
        counts = np.array([np.bincount(cells, event == side, len(distinct)) / np.sum(event == side) for side in (0, 1)])
        lead = counts[1] - counts[0]
        blank = lead[-1] if missing.any() else 0.0  # missing values may go to either side of a threshold
        if (1 + np.abs(np.append(lead.cumsum(), lead.cumsum()[:-1] + blank)).max()) / 2 >= DECISIVE + 0.02:
            return "its value alone all but decides the outcome"
    if (category or len(distinct) <= 20) and _agreement(cells, event) >= DECISIVE:
        return "its value alone all but decides the outcome"
    if any(_one_sided(~same, event, least=0.5) for same in usual):
        return "it departs from its usual value for one outcome only"
    return None


def _agreement(cells: np.ndarray, event: np.ndarray) -> float:
    """The balanced accuracy of guessing each row's outcome from the other rows that have its value."""
    shares = [(np.bincount(cells, event == side)[cells] - (event == side)) / np.sum(event == side) for side in (0, 1)]
    return float(np.mean([np.mean((shares[side] > shares[1 - side])[event == side]) for side in (0, 1)]))


def _one_sided(marked: np.ndarray, event: np.ndarray, least: float = 0.25) -> bool:
    """Whether many rows of one outcome are marked and next to none of the other, as with a cause of death."""
    for side in (0, 1):
        own, other = marked[event == side], marked[event != side]
        telling = (
            own.mean() >= least and own.sum() >= 10 and own.mean() * len(other) >= 20 and len(own) < 3 * len(other)
        )
        if telling and other.mean() <= 0.005 * own.mean() and other.sum() <= 0.02 * own.sum():
            return True
    return False


def choose(
    table: pd.DataFrame, event: np.ndarray, keep: Collection[Hashable], coded: bool
) -> tuple[list[dict[str, Any]], dict[Hashable, str]]:
    """The columns to use, and for each of the others, why not."""
    columns, left_out = [], {}
    for name, cells in table.items():
        design = coded and survey.DESIGN.fullmatch(str(name))
        reason = None if name in keep else "part of the survey's design" if design else unusable(cells)
        if not reason:
            column = understand(cells, coded)
            try:
                values = raw.encode_column(cells, column) if column["levels"] != [] else np.zeros(len(cells))
            except ValueError as error:
                raise InputError(f"{table.attrs['name']}, {error}. Correct it, or use --drop {name!r}.") from None
            counts = np.unique(values, return_counts=True)[1]
            if column["levels"] is not None and (column["levels"] == [] or np.mean(values == raw.OTHER) > 0.8):
                reason = "empty" if cells.isna().all() else "free text or an identifier"
            elif len(values) - counts.max() < 5:
                reason = "the same in all rows, or nearly"
            elif name not in keep:
                reason = gives_away(values, event, column["levels"] is not None)
        if reason:
            left_out[name] = reason
        else:
            columns.append(column)
    return columns, left_out
