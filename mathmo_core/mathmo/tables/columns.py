"""Finding columns by what people call them, and taking values out with errors that name the cell."""

import re
import unicodedata
from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from mathmo.errors import InputError
from mathmo.tables.spelling import MISSING, NUMBER_LIKE

SPREADSHEET_ERRORS = ("#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!")


def _plain(name: Hashable) -> str:
    """In lower case, without punctuation or a unit in brackets."""
    return re.sub(r"[\W_]+", "", re.sub(r"\(.*?\)|\[.*?\]", "", str(name))).casefold()


def find_column(table: pd.DataFrame, *names: str) -> Hashable | None:
    """The column that goes by the first of `names` that any does, in any letter case."""
    for name in names:
        matches = [column for column in table.columns if _plain(column) == _plain(name)]
        if len(matches) > 1:
            raise InputError(
                f"{table.attrs['name']}: both {matches[0]!r} and {matches[1]!r} could be the {name} column."
            )
        if matches:
            return matches[0]
    return None


def require_column(table: pd.DataFrame, *names: str) -> Hashable:
    if (column := find_column(table, *names)) is None:
        found = ", ".join(map(str, table.columns[:12]))
        raise InputError(f"{table.attrs['name']} has no column named {names[0]!r}. Its columns are: {found}.")
    return column


def numbers(table: pd.DataFrame, columns: Sequence[Hashable], missing: bool = False) -> np.ndarray:
    """Those columns as a matrix of finite numbers. With `missing`, an empty cell is NaN and no error."""
    chosen = table[list(columns)]
    for name, kind in chosen.dtypes.items():
        if not pd.api.types.is_numeric_dtype(kind):
            cells = table[name].dropna().astype("str")
            words = cells[~cells.str.fullmatch(NUMBER_LIKE) & ~(cells.str.lower().isin(MISSING) & missing)]
            if len(words):
                raise _bad_cell(table, words.index[0], name, f"{words.iloc[0]!r:.60} is not a number")
            if cells.str.fullmatch(NUMBER_LIKE).any():
                raise InputError(f"{table.attrs['name']}, column {name!r} mixes decimal points and decimal commas.")
            chosen[name] = np.nan
    values = np.ascontiguousarray(chosen.to_numpy(dtype=float, na_value=np.nan, copy=True))
    for row, column in np.argwhere(np.isinf(values) if missing else ~np.isfinite(values))[:1]:
        problem = "the value is infinite" if np.isinf(values[row, column]) else "the value is missing"
        raise _bad_cell(table, table.index[row], columns[column], problem)
    return values


def labels(table: pd.DataFrame, column: Hashable) -> list[str]:
    """A column of names, none of them missing."""
    cells = table[column]
    if cells.isna().any():
        raise _bad_cell(table, cells.index[cells.isna()][0], column, "the value is missing")
    for row in cells.index[cells.isin(SPREADSHEET_ERRORS)][:1]:
        raise _bad_cell(table, row, column, f"{cells[row]} is a spreadsheet's error, and no name")
    names = [str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell) for cell in cells]
    return unify(pd.Series(names, dtype="str")).tolist()


def spelling_key(name: str) -> str:
    """The same for names that differ only in letter case, spacing, Unicode form or a closing full stop."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split()).removesuffix(".")


def unify(names: pd.Series) -> pd.Series:
    """With each name in its most common spelling."""
    spellings: dict[str, str] = {}
    return names.map({name: spellings.setdefault(spelling_key(name), name) for name in names.value_counts().index})


def _bad_cell(table: pd.DataFrame, row: Hashable, column: Hashable, problem: str) -> InputError:
    where = repr(column) if isinstance(column, str) else list(table.columns).index(column) + 1  # type: ignore[arg-type]
    return InputError(f"{table.attrs['name']}, row {row}, column {where}: {problem}.")
