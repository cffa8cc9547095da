"""scikit-learn's histogram gradient boosting, with smaller leaves for a small table."""

from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor

FIELDS = ("is_leaf", "feature_idx", "num_threshold", "left", "right", "value")


def fit(features: np.ndarray, target: np.ndarray) -> Any:
    centre, span = target.mean(), np.ptp(target) or 1.0  # its gradients are single precision
    features = np.where(np.isnan(features).all(axis=0), 0, features)
    model = HistGradientBoostingRegressor(min_samples_leaf=int(np.clip(len(target) // 30, 1, 20)), random_state=0)
    model.fit(features, (target - centre) / span)
    # scikit-learn has no public way to read these trees, and a fit must be plain data.
    trees = [[np.array(tree.nodes[field]) for field in FIELDS] for (tree,) in model._predictors]
    return {"trees": trees, "centre": centre, "span": span}


def predict(fitted: dict[str, Any], features: np.ndarray) -> np.ndarray:
    total = np.zeros(len(features))
    for is_leaf, column, threshold, left, right, value in fitted["trees"]:
        nodes = np.zeros(len(features), int)
        while len(rows := np.flatnonzero(is_leaf[nodes] == 0)):
            at = nodes[rows]
            nodes[rows] = np.where(features[rows, column[at]] <= threshold[at], left[at], right[at])
        total += value[nodes]
    return fitted["centre"] + fitted["span"] * total
