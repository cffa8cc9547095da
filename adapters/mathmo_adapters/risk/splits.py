"""The sealed test and the folds: stratified, with a group's rows kept together."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mathmo import Instance

from . import names
from .censoring import at_horizon

FOLDS, FEWEST_GROUPS, BLOCKS = 5, 10, 100
ENOUGH_ROWS, ENOUGH_EVENTS, MOST_ROWS_FITTED = 9000, 300, 200_000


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
    return deal(event, units, FOLDS) == FOLDS // 2


@dataclass(frozen=True)
class Answers:
    outcome: np.ndarray
    weights: np.ndarray
    blocks: np.ndarray
    """Random sets of whole groups, which are what the bootstrap draws."""
    columns: list[dict]
    event_name: str


@dataclass(frozen=True)
class Cohort:
    features: np.ndarray
    event: np.ndarray
    units: np.ndarray
    columns: list[dict]
    event_name: str
    time: np.ndarray | None = None
    horizon: float = np.inf

    def labels(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From these rows alone, so that no split's weights know of another's follow-up."""
        if self.time is None:
            return self.event[rows], np.ones(len(rows))
        return at_horizon(self.time[rows], self.event[rows], self.horizon)

    def instance(self, name: str, training: np.ndarray, folds: np.ndarray, scored: np.ndarray) -> Instance:
        about = {"levels": [len(column["levels"] or ()) for column in self.columns], "folds": pd.factorize(folds)[0]}
        if self.time is not None:
            about |= {"time": self.time[training], "event": self.event[training], "horizon": self.horizon}
        outcome, weights = self.labels(training)
        inputs = {"features": self.features[training], "outcome": outcome, "weights": weights, "about": about}
        blocks = pd.factorize(self.units[scored])[0] % BLOCKS
        answers = Answers(*self.labels(scored), blocks, self.columns, self.event_name)
        return Instance(inputs, answers, {"features": self.features[scored]}, name)

    def split(self, sealed: np.ndarray) -> tuple[list[Instance], Instance]:
        """Cross-validation, or as few of its folds as give a large table enough rows and events to score."""
        order = np.random.default_rng(0).permutation(len(sealed))  # a file's order may follow the outcome
        rows, test = order[~sealed[order]], order[sealed[order]]
        outcome = self.labels(rows)[0]
        folds = deal(outcome, self.units[rows], FOLDS)
        share = max(ENOUGH_ROWS / len(rows), ENOUGH_EVENTS / max(1, min(outcome.sum(), (1 - outcome).sum())))
        count = int(np.clip(min(round(FOLDS * share), MOST_ROWS_FITTED // len(rows)), 1, FOLDS))
        search = [
            self.instance(f"fold {fold + 1}", rows[folds != fold], folds[folds != fold], rows[folds == fold])
            for fold in range(count)
        ]
        return search, self.instance("sealed test", rows, folds, test)
