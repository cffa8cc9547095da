"""Boosted trees and forests. Each tree leaves one fold out, so the held-out scores come with the fit."""

import numpy as np

from .basis import FEWEST_ROWS, present
from .calibration import Learnt
from .growing import CHILD, COLUMN, DEPTH, FIRST, LAST, add_tree, grow
from .losses import Binomial
from .model import Plain, linked

Tree = tuple[np.ndarray, np.ndarray]
MOST_ROWS_A_TREE, MOST_LEAVES = 100_000, 2000
ROW_ROUNDS, FEWEST_ROUNDS, MOST_ROUNDS = 40_000_000, 200, 500
"""Boosting may go on for about that many rounds times rows, which keeps its cost in proportion on a large table."""


class Grower:
    def __init__(
        self,
        features: np.ndarray,
        levels: list[int],
        depth: int,
        leaf: int,
        share: float,
        random_cuts: bool,
        ridge: float,
    ) -> None:
        self.rng, self.categories = np.random.default_rng(0), np.array(levels) > 0
        self.binned, self.bins = np.empty(features.shape[::-1], np.uint8), np.empty(len(levels), np.int64)
        self.edges = np.full((len(levels), 256), np.inf)
        for column, values in enumerate(features.T):
            cuts = np.arange(levels[column]) - 0.5 if levels[column] else _cuts(present(values))
            self.edges[column, : len(cuts) + 1], self.bins[column] = [-np.inf, *cuts], len(cuts) + 2
            self.binned[column] = np.where(np.isnan(values), 0, np.searchsorted(cuts, values) + 1)
        leaf = max(leaf, FEWEST_ROWS, min(len(features), MOST_ROWS_A_TREE) // MOST_LEAVES)
        self.tried = min(len(levels), max(2, round(share * min(len(levels), 10 * len(levels) ** 0.5))))
        self.shape = (depth, leaf, self.tried, bool(random_cuts), float(ridge))
        self.nodes = np.empty((2 * len(features) // leaf + 2, 7), np.int32)
        self.values = np.empty(len(self.nodes))

    def sample(self, rows: np.ndarray, share: float) -> np.ndarray:
        return rows.compress(self.rng.random(len(rows), np.float32) < min(share, MOST_ROWS_A_TREE / len(rows)))

    def add(self, rows: np.ndarray, slopes: np.ndarray, curvatures: np.ndarray, rate: float, score: np.ndarray) -> Tree:
        """A new tree for these rows, which is added to the score of all."""
        seed, table = int(self.rng.integers(1, 2**31 - 1)), (self.binned, self.bins, self.categories)
        count = grow(*table, rows.astype(np.uint32), slopes, curvatures, self.shape, seed, self.nodes, self.values)
        tree = self.nodes[:count].copy(), rate * self.values[:count]
        add_tree(self.binned, *tree, score)
        return tree

    def part(self, trees: list[Tree], scale: float, intercept: float, link: str) -> Plain:
        sizes = [len(values) for _, values in trees]
        roots, nodes = np.cumsum([0, *sizes[:-1]]), np.concatenate([nodes for nodes, _ in trees])
        first, splits = nodes[:, CHILD] + np.repeat(roots, sizes), nodes[:, FIRST] <= nodes[:, LAST]
        flat = {
            "roots": roots,
            "depths": np.array([max(1, nodes[-1, DEPTH]) for nodes, _ in trees]),
            "column": nodes[:, COLUMN].astype(np.int16),
            "low": np.where(splits, self.edges[nodes[:, COLUMN], nodes[:, FIRST] - 1], 0),
            "high": np.where(splits, self.edges[nodes[:, COLUMN], nodes[:, LAST]], 0),
            "children": np.column_stack([first, first + splits]).astype(np.int32),
            "value": (scale * np.concatenate([values for _, values in trees]) * ~splits).astype(np.float32),
        }
        return {"trees": flat, "intercept": float(intercept), "link": link}


def _cuts(values: np.ndarray) -> np.ndarray:
    """Between neighbouring sorted values, with a few rows or more on either side."""
    changes = np.flatnonzero(np.diff(values)) + 1
    changes = changes[(changes >= FEWEST_ROWS) & (changes <= len(values) - FEWEST_ROWS)]
    if len(changes) > (most := int(np.clip(2 * len(values) ** 0.5, 16, 250))):
        wanted = np.searchsorted(changes, np.linspace(0, len(values), most))
        changes = changes[np.unique(wanted.clip(max=len(changes) - 1))]
    return (values[changes - 1] + values[changes]) / 2


def boosted(grower: Grower, outcome: np.ndarray, weights: np.ndarray, folds: np.ndarray, rate: float) -> Learnt:
    """One booster for each of some folds, all stopped together where their held-out loss is least, and averaged."""
    left_out = np.unique(folds)[: max(1, 50_000 // len(folds))]
    training = [np.flatnonzero((folds != fold) & (weights > 0)) for fold in left_out]
    checking = [np.flatnonzero(folds == fold) for fold in left_out]
    checked = np.concatenate(checking)
    check, start = Binomial(outcome[checked], weights[checked]), Binomial(outcome, weights).start
    scores, held_out = np.full((len(left_out), len(folds)), start), np.full(len(folds), np.nan)
    rounds = np.clip(ROW_ROUNDS // (len(folds) * len(left_out)), FEWEST_ROUNDS, MOST_ROUNDS)
    enough = 5e-4 * check.value(np.full(len(checked), start))  # a smaller gain is not worth more trees
    trees, least, kept = list[Tree](), np.inf, 0
    while len(trees) < min(rounds * len(left_out), kept + 2 / rate * len(left_out)):
        for score, rows in zip(scores, training, strict=True):
            rows = grower.sample(rows, 0.6)
            risk, counted = 1 / (1 + np.exp(-score.take(rows))), weights.take(rows)
            trees.append(
                grower.add(rows, counted * (risk - outcome.take(rows)), counted * risk * (1 - risk), rate, score)
            )
        now = np.concatenate([score.take(rows) for score, rows in zip(scores, checking, strict=True)])
        if (loss := check.value(now)) < least - enough:
            least, kept, held_out[checked] = loss, len(trees), now
    return grower.part(trees[:kept], 1 / len(left_out), start, "log-odds"), held_out


def forest(grower: Grower, outcome: np.ndarray, weights: np.ndarray, folds: np.ndarray) -> Learnt:
    usual, left_out = np.average(outcome, weights=weights), np.unique(folds)
    each = int(np.clip(2_000_000 // len(folds), 50, 200)) // len(left_out)
    trees, held_out = [], np.empty(len(folds))
    for fold in left_out:
        training, score = np.flatnonzero((folds != fold) & (weights > 0)), np.full(len(folds), usual)
        for _ in range(each):
            rows = grower.sample(training, 0.8)
            trees.append(grower.add(rows, weights[rows] * (usual - outcome[rows]), weights[rows], 1 / each, score))
        held_out[folds == fold] = linked("risk", score[folds == fold])
    return grower.part(trees, 1 / len(left_out), usual, "risk"), held_out


def woods(
    features: np.ndarray,
    outcome: np.ndarray,
    weights: np.ndarray,
    about: Plain,
    rate: float = 0.1,
    depth: int = 3,
    leaf: int = 10,
    share: float = 0.4,
    random_cuts: bool = False,
    ridge: float = 3.0,
) -> Learnt:
    """A `rate` of 0 makes a forest. `share` is the part of the columns that each node tries."""
    grower = Grower(features, about["levels"], depth, leaf, share, random_cuts, ridge)
    if rate:
        return boosted(grower, outcome, weights, about["folds"], rate)
    return forest(grower, outcome, weights, about["folds"])
