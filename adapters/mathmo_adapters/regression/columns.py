"""Decides which columns become inputs, and reads them. It never sees the sealed rows when it decides."""

import re
from collections.abc import Collection, Hashable
from typing import Any

import numpy as np
import pandas as pd

from mathmo import InputError
from mathmo_adapters.tabular import names, raw
from mathmo_adapters.tabular.columns import understand, unusable

QUANTITY = r"[(+-]?\d[\d.,]*[)-]? ?([^\d\s]{1,8}\d?)?"

Column = dict[str, Any]
"""A column as `raw` reads it, whether it has `gaps`, and the name, category and median of each of its `variables`."""


def choose(table: pd.DataFrame, keep: Collection[Hashable]) -> tuple[list[Column], dict[Hashable, str]]:
    """The columns to use, and for each of the others, why not."""
    columns, left_out = [], {}
    for name, cells in table.items():
        column = {"name": name, "levels": None, "missing": []}
        if not _holds_numbers(cells):
            column = understand(cells)
        if reason := (name not in keep and _names_rows(cells)) or _says_nothing(table, column):
            left_out[name] = reason
        else:
            columns.append(_with_variables(table, column))
    return columns, left_out


def variables_of(columns: list[Column]) -> list[dict[str, Any]]:
    return [variable for column in columns for variable in column["variables"]]


def codes(table: pd.DataFrame, column: Column) -> np.ndarray:
    """The column's numbers, or its categories' positions."""
    try:
        return raw.encode(table, [column])[:, 0]
    except ValueError as error:
        raise InputError(f"{table.attrs['name']}: {error}.") from None


def spread(values: np.ndarray, column: Column) -> np.ndarray:
    """From `codes` to the column's variables. A category's is 1 or 0."""
    if column["levels"] is None:
        return values[:, None]
    positions = [column["levels"].index(variable["level"]) for variable in column["variables"]]
    return np.where(np.isnan(values[:, None]), np.nan, values[:, None] == positions)


def filled(features: np.ndarray, columns: list[Column]) -> np.ndarray:
    return np.where(np.isnan(features), [variable["median"] for variable in variables_of(columns)], features)


def _holds_numbers(cells: pd.Series) -> bool:
    """Also with a mistyped cell or a unit in each, which should be reported and not cost the column."""
    if pd.api.types.is_numeric_dtype(cells):
        return True
    sample = cells.dropna()[:1000]
    spelt = [cell for cell in sample if re.search(r"\d", str(cell)) and raw.number(cell) is not None]
    if sample.nunique() > len(sample) / 4:  # too varied for categories such as "10 mg"
        spelt = [cell for cell in sample if cell in spelt or re.fullmatch(QUANTITY, str(cell))]
    return len(spelt) >= 0.7 * len(sample) and len(set(spelt)) > 4


def _names_rows(cells: pd.Series) -> str | None:
    """A column of 1, 2, 3 may well be the variable, so numbers need an identifier's name too."""
    if not pd.api.types.is_numeric_dtype(cells):
        return unusable(cells)
    unnamed = re.fullmatch("column 1", str(cells.name)) and cells.is_unique
    whole = (cells.dropna().astype(float) % 1 == 0).all()
    return "an identifier" if whole and (unnamed or names.of_a_key(cells.name)) else None


def _says_nothing(table: pd.DataFrame, column: Column) -> str | None:
    if table[column["name"]].nunique() < 2:
        return "empty or constant"
    if column["levels"] == []:
        return "text with too few rows for each value"
    values = codes(table, column)
    present = values[~np.isnan(values)]
    if len(present) < max(3, 0.1 * len(values)):
        return "nearly empty"
    if column["levels"] and np.mean(present == raw.OTHER) > 0.8:
        return "text with too few rows for each value"
    return None if present.min() < present.max() else "empty or constant"


def _with_variables(table: pd.DataFrame, column: Column) -> Column:
    values, levels = codes(table, column), column["levels"]
    if levels and len(levels) == 2 and raw.OTHER not in values:
        levels = levels[1:]  # the other is its opposite
    variables = [{"name": f"{column['name']} = {level}", "level": level} for level in levels or ()]
    column = column | {"variables": variables or [{"name": column["name"], "level": None}]}
    for variable, median in zip(column["variables"], np.nanmedian(spread(values, column), axis=0), strict=True):
        variable["median"] = float(median)
    return column | {"gaps": bool(np.isnan(values).any())}
