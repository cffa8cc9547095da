"""scikit-learn's histogram gradient boosting as it comes, with a column for each category."""

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier

from .model import Plain, predict  # noqa: F401


def fit(features: np.ndarray, outcome: np.ndarray, weights: np.ndarray, about: Plain) -> Plain:
    features, outcome, weights = (each[weights > 0] for each in (features, outcome, weights))
    filled = np.flatnonzero(~np.isnan(features).all(axis=0))
    columns, levels = np.array([(at, level) for at in filled for level in range(about["levels"][at]) or [-1]]).T
    design = features[:, columns]
    design[:, levels >= 0] = design[:, levels >= 0] == levels[levels >= 0]
    model = HistGradientBoostingClassifier(random_state=0).fit(design, outcome, weights if np.ptp(weights) else None)
    # scikit-learn has no public way to read these trees, and a fit must be plain data.
    trees = [predictor.nodes for (predictor,) in model._predictors]
    sizes, nodes = list(map(len, trees)), np.concatenate(trees)
    roots, level, cut = np.cumsum([0, *sizes[:-1]]), levels[nodes["feature_idx"]], nodes["num_threshold"]
    above = (level >= 0) | (nodes["missing_go_to_left"] > 0)
    sides = np.array([nodes["left"], nodes["right"]], int) + np.repeat(roots, sizes)
    flat = {
        "roots": roots,
        "depths": np.array([max(1, tree["depth"].max()) for tree in trees], int),
        "column": columns[nodes["feature_idx"]],
        "low": np.where(level >= 0, level - 0.5, np.where(above, cut, -np.inf)),
        "high": np.where(level >= 0, level + 0.5, np.where(above, np.inf, cut)),
        "children": np.where(nodes["is_leaf"], np.arange(len(nodes)), np.where(above, sides, sides[::-1])).T,
        "value": nodes["value"] * nodes["is_leaf"],
    }
    part = {"trees": flat, "intercept": model._baseline_prediction.item(), "link": "log-odds", "weight": 1.0}
    return {"parts": [part], "shift": 0.0, "calibrated": False}
