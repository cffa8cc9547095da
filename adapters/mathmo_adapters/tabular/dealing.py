"""Deals rows into folds and a sealed test: stratified, with a group's rows kept together."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from . import names

SEALED_ONE_IN, FEWEST_GROUPS = 5, 10


def repeated_units(table: pd.DataFrame) -> tuple[np.ndarray, Hashable | None]:
    """A number for each row that is the same where a person's identifier repeats, or a detailed row does."""
    for name, cells in table.items():
        if names.of_a_person(name) and 2 * FEWEST_GROUPS <= cells.nunique() < cells.count():
            return units_of(cells), name
    table = table[[name for name in table if not names.of_a_key(name)]]
    chance = np.prod([(cells.value_counts(normalize=True, dropna=False) ** 2).sum() for _, cells in table.items()])
    if chance * len(table) ** 2 < 1:  # equal rows are then copies, not coincidences
        units = pd.factorize(pd.util.hash_pandas_object(table, index=False))[0]
        if np.bincount(units).max() <= len(table) / 50:
            return units, None
    return np.arange(len(table)), None


def units_of(cells: pd.Series) -> np.ndarray:
    """A row with no group is one by itself."""
    codes = pd.factorize(cells)[0]
    return pd.factorize(np.where(codes < 0, -1 - np.arange(len(codes)), codes))[0]


def deal(event: np.ndarray, units: np.ndarray, hands: int) -> np.ndarray:
    """Deals shuffled units out, back and forth, in order of their events and size, so that all hands are alike."""
    units = pd.factorize(units)[0]
    events, sizes = np.bincount(units, event), np.bincount(units)
    order = np.lexsort((np.random.default_rng(0).random(len(sizes)), -sizes, -events))
    turn = np.argsort(order) % (2 * hands)
    return np.minimum(turn, 2 * hands - 1 - turn)[units]


def sealed_rows(event: np.ndarray, units: np.ndarray) -> np.ndarray:
    return deal(event, units, SEALED_ONE_IN) == SEALED_ONE_IN // 2
