"""Decides what each column is, and leaves out those that give the answer away. It never sees the sealed rows."""

from collections.abc import Collection, Hashable
from typing import Any

import numpy as np
import pandas as pd

from mathmo import InputError
from mathmo_adapters.tabular import raw
from mathmo_adapters.tabular.columns import understand, unusable

from . import survey

DECISIVE = 0.95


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
            column = (
                understand(cells, survey.no_answer_codes(cells), survey.is_category(cells))
                if coded
                else understand(cells)
            )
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
