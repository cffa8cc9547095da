"""A small decision tree, or a list of rules in which the first that holds gives the risk."""

import numpy as np

from .basis import conditions, design_of, sample_of
from .calibration import combined
from .model import Plain, Term, predict, to_log_odds  # noqa: F401
from .newton import terms_part

PRIOR_ROWS, FEWEST_IN_A_RULE, LEAST_GAIN, RULE_CELLS = 4.0, 10, 2.0, 20_000_000


class Splitter:
    """Finds the condition that best sets some rows apart, by the gain in log likelihood."""

    def __init__(self, features: np.ndarray, outcome: np.ndarray, weights: np.ndarray, offered: list[Term]) -> None:
        rows, weights = sample_of(outcome, weights, RULE_CELLS // max(len(offered), 1))
        self.offered, self.holds = offered, design_of(offered, features[rows])
        self.counts = np.array([weights * outcome[rows], weights * (1 - outcome[rows]), weights > 0], np.float32)
        self.everyone = np.ones(len(rows), bool)

    def best(self, among: np.ndarray, against: np.ndarray, negated: bool) -> tuple[float, Term, np.ndarray]:
        """The gain from parting `against` by a further condition on `among`, the condition, and its rows."""
        counts = self.counts * among
        inside = (counts @ self.holds).astype(float)
        inside = counts.sum(axis=1, keepdims=True) - inside if negated else inside
        whole = (self.counts @ against.astype(np.float32))[:, None]
        gains = _likelihood(inside) + _likelihood(whole - inside) - _likelihood(whole)
        gains[np.minimum(inside[2], whole[2] - inside[2]) < FEWEST_IN_A_RULE] = 0
        at = gains.argmax()
        condition = opposite(self.offered[at]) if negated else self.offered[at]
        return gains[at], condition, among & ((self.holds[:, at] > 0) != negated)


def _likelihood(counts: np.ndarray) -> np.ndarray:
    both = np.maximum(counts[:2], 1e-9)
    return (both * np.log(both / both.sum(axis=0))).sum(axis=0)


def opposite(condition: Term) -> Term:
    return [("out" if kind == "in" else "in", column, low, high, 0.0) for kind, column, low, high, _ in condition]


def narrowed(rule: Term, condition: Term) -> Term:
    """A tighter threshold on a column takes the place of a looser one."""
    return [
        old for old in rule if not (old[:2] == condition[0][:2] and old[3] == condition[0][3] == np.inf)
    ] + condition


def tree(splitter: Splitter, size: int) -> list[Term]:
    """Always splits the leaf that gains most."""
    leaves = [(Term(), splitter.everyone, splitter.best(splitter.everyone, splitter.everyone, False))]
    while len(leaves) < size:
        at = max(range(len(leaves)), key=lambda at: leaves[at][2][0])
        path, rows, (gain, condition, inside) = leaves[at]
        if gain < LEAST_GAIN:
            break
        sides = [(narrowed(path, condition), inside), (narrowed(path, opposite(condition)), rows & ~inside)]
        leaves[at : at + 1] = [(term, side, splitter.best(side, side, False)) for term, side in sides]
    return [path for path, _, _ in leaves]


def rule_list(splitter: Splitter, size: int) -> list[Term]:
    """Each rule, of one or two conditions, takes at most half of the rows that are left."""
    rules, left = list[Term](), splitter.everyone
    while len(rules) < size - 1:
        options = []
        for gain, first, rows in (splitter.best(left, left, negated) for negated in (False, True)):
            options.append((gain, first, rows))
            for more, second, fewer in (splitter.best(rows, left, negated) for negated in (False, True)):
                options.append((more - LEAST_GAIN, narrowed(first, second), fewer))
        gain, rule, rows = max(options, key=lambda option: option[0] * (2 * option[2].sum() <= left.sum()))
        if gain < LEAST_GAIN:
            break
        rules, left = [*rules, rule], left & ~rows
    return [*rules, []]


def fit(
    features: np.ndarray,
    outcome: np.ndarray,
    weights: np.ndarray,
    about: Plain,
    *,
    form: str = "tree",
    size: int = 8,
    pieces: int = 8,
    calibrate: bool = False,
) -> Plain:
    splitter = Splitter(features, outcome, weights, conditions(features, about["levels"], pieces))
    rules = (tree if form == "tree" else rule_list)(splitter, size)
    first, usual = design_of(rules, features).argmax(axis=1), np.average(outcome, weights=weights)

    def odds(counted: np.ndarray) -> np.ndarray:
        events, rows = (np.bincount(first, each, len(rules)) for each in (counted * outcome, counted))
        return to_log_odds((events + PRIOR_ROWS * usual) / (rows + PRIOR_ROWS))

    held_out = np.array([odds(weights * (about["folds"] != fold)) for fold in range(about["folds"].max() + 1)])
    part = terms_part(rules, odds(weights), 0.0, "log-odds", form)
    return combined([(part, held_out[about["folds"], first])], outcome, weights, calibrate)
