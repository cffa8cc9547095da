"""What the equation finders share: a table in moderate units going in, and one tidy equation coming out."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from mathmo_tpsr.columns import Table, checked, prepare
from mathmo_tpsr.polish import Polisher


def prepared(features: np.ndarray, target: np.ndarray) -> Table:
    """Complete rows of at most ten columns."""
    return prepare(*checked(features, target, None), np.random.default_rng(0))


def best_of(trees: Iterable[Any], table: Table, size: float = np.inf) -> dict[str, Any]:
    """Of trees for the table's rescaled target, the best supported within a size, simplified and rounded."""
    polisher = Polisher(table)
    if not table.leaves:
        return {"equation": polisher.mean.expression}
    front = polisher.front(polisher.simplified(polisher.score(["mul", table.unit, tree])) for tree in trees)
    best = polisher.best_supported([each for each in front if each.size <= size], np.random.default_rng(0))
    return {"equation": best.expression}
