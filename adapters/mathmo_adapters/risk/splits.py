"""A cohort's folds and sealed test, as instances."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mathmo import Instance
from mathmo_adapters.tabular.dealing import deal

from .censoring import at_horizon

FOLDS, BLOCKS = 5, 100
ENOUGH_ROWS, ENOUGH_EVENTS, MOST_ROWS_FITTED = 9000, 300, 200_000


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
