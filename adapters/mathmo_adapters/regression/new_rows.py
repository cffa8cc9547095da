"""What `mathmo apply` reads and writes. A file needs only the columns that the model uses."""

import logging
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mathmo import InputError, Instance, Outcome, tables
from mathmo_adapters.tabular.raw import OTHER

from .columns import Column, codes, filled, spread
from .scoring import positions, stated


@dataclass(frozen=True)
class Reading:
    """One column of the file, or why it cannot be read."""

    column: Column
    values: np.ndarray
    error: InputError | None = None


def read(file: Any, columns: list[Column], headings: list[str]) -> Instance:
    table = tables.read_table(file).rename(columns=str)
    readings = [_reading(table, column, headings) for column in columns]
    features = np.hstack([spread(reading.values, reading.column) for reading in readings])
    return Instance({}, readings, {"features": filled(features, columns)})


def table(outcome: Outcome) -> pd.DataFrame:
    """A `note` column appears if any row has no prediction, or one that rests on a stand-in value."""
    predicted, tree = outcome.outputs[0].copy(), stated(outcome.fitted[0])
    by_variable = [reading for reading in outcome.instances[0].answers for _ in reading.column["variables"]]
    used = by_variable if tree is None else [by_variable[position] for position in sorted(positions(tree))]
    notes = pd.Series(np.where(np.isnan(predicted), "the model is undefined here; ", ""), dtype=str)
    for reading in {reading.column["name"]: reading for reading in used}.values():
        if reading.error:
            raise reading.error
        column, missing = reading.column, np.isnan(reading.values)
        notes[missing] += f"no value of {column['name']}{', so its median is used' * column['gaps']}; "
        if not column["gaps"]:
            predicted[missing] = np.nan
        if column["levels"]:
            notes[reading.values == OTHER] += f"a new or rare category of {column['name']}; "
    notes = notes.str.removesuffix("; ")
    if not len(noted := np.flatnonzero(notes != "")):
        return pd.DataFrame({"prediction": predicted})
    logging.getLogger(__name__).warning(
        f"Warning: {len(noted):,} of {len(notes):,} rows have a note, and {np.isnan(predicted).sum():,} have no "
        f"prediction. The first is data row {noted[0] + 1}: {notes[noted[0]]!r}."
    )
    return pd.DataFrame({"prediction": predicted, "note": notes})


def _reading(table: pd.DataFrame, column: Column, headings: list[str]) -> Reading:
    # Letter case is forgiven, but where the fitted table had both m and M, one never stands in for the other.
    others = [name for name in headings if name != column["name"]]
    try:
        return Reading(column, codes(table.drop(columns=others, errors="ignore"), column))
    except InputError as error:
        return Reading(column, np.full(len(table), np.nan), error)
