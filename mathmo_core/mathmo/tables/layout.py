"""Finds the table in a grid of text cells, which may also hold titles, notes, empty rows and a total."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from mathmo.tables.spelling import NUMBER_LIKE

TOP_ROWS = 100
TOTAL = re.compile(r"(grand )?(totals?|sum):?", re.IGNORECASE)


def find_table(cells: pd.DataFrame, header: bool | None) -> pd.DataFrame:
    cells = cells.fillna("").apply(lambda column: column.str.strip()).set_axis(range(1, len(cells) + 1))
    filled = (cells != "").to_numpy()
    cells, filled = cells.loc[filled.any(axis=1)], filled[filled.any(axis=1)]
    if cells.empty:
        return cells
    first, last = _first_row(cells, filled), _last_row(cells, filled)
    used = filled[first : last + 1].any(axis=0)
    cells = cells.iloc[first : last + 1, used]
    if cells.empty or not (_starts_with_header(cells) if header is None else header):
        return cells.set_axis(range(cells.shape[1]), axis="columns")
    names, body = list(cells.iloc[0]), cells.iloc[1:]
    if len(body) and all(re.fullmatch(r"-?|\(\D.*\)|\[\D.*\]", cell) for cell in body.iloc[0]):  # a row of units
        body = body.iloc[1:]
    # Pasted exports repeat their header. A row of numbers is data, even if it equals one.
    repeats = [row for row in body.index[body.iloc[:, -1] == names[-1]] if not _numeric(cells.iloc[:1]).any()][:1000]
    body = body.drop(index=[row for row in repeats if list(body.loc[row]) == names])
    return body.set_axis(_distinct(names), axis="columns")


def _numeric(cells: pd.DataFrame) -> np.ndarray:
    flat = pd.Series(cells.to_numpy().ravel(), dtype="str")
    return flat.str.fullmatch(NUMBER_LIKE).to_numpy().reshape(cells.shape)


def _first_row(cells: pd.DataFrame, filled: np.ndarray) -> int:
    """The first row as wide as the table. A title is narrower, or a comment, or has an empty row and a header below."""
    top, numeric = filled[:TOP_ROWS], _numeric(cells.iloc[:TOP_ROWS])
    counts = top.sum(axis=1)
    usual = np.median(counts[counts > 1]) if (counts > 1).sum() > 1 else 1
    corner = ~top[:, top.any(axis=0).argmax()]  # the heading over row labels is often blank
    wide = (counts + corner >= 0.75 * usual) & (counts >= min(usual, 2))
    for row in np.flatnonzero(wide).tolist():
        following = row + 1 < len(top) and wide[row + 1] and not numeric[row + 1].any() and numeric[row + 2 :].any()
        set_apart = following and (
            cells.index[row + 1] > cells.index[row] + 1 or counts[row + 1] > counts[row] + corner[row]
        )
        note = str(cells.iat[row, 0]).startswith("#") and (following or counts[row] != usual)
        if not (set_apart or note or (following and numeric[row].any())):
            break
    # Rows of numbers just above are data with cells missing, such as the tip of a triangle, and must not be lost.
    while row and cells.index[row - 1] == cells.index[row] - 1 and numeric[row].any() and numeric[row - 1].any():
        row -= 1
    return row


def _last_row(cells: pd.DataFrame, filled: np.ndarray) -> int:
    """The last row that is no total, and no note set below the table."""
    last = len(cells) - 1
    while last > 0:
        text = str(cells.iat[last, filled[last].argmax()])
        lone = filled[last].sum() == 1 < np.median(filled[:last].sum(axis=1)) and not re.fullmatch(NUMBER_LIKE, text)
        # A lone name right below the data may be a row whose values are missing, which the user must hear about.
        apart = (np.diff(cells.index[max(0, last - 5) : last + 1]) > 1).any() or text.startswith("#") or ":" in text
        if not (TOTAL.fullmatch(text) or (lone and apart)):
            break
        last -= 1
    return last


def _starts_with_header(cells: pd.DataFrame) -> bool:
    """A first row is a header if it has words over a column of numbers, or no number at all."""
    top = cells.iloc[:TOP_ROWS]
    numeric, worded = _numeric(top), (top.iloc[0] != "").to_numpy()
    return not numeric[0].any() or bool((worded & ~numeric[0] & numeric[1:].any(axis=0)).any())


def _distinct(names: list[str]) -> list[str]:
    seen = Counter[str]()
    distinct = []
    for position, name in enumerate(names, 1):
        seen[name] += 1
        distinct.append(f"column {position}" if not name else name if seen[name] == 1 else f"{name} ({seen[name]})")
    return distinct
