"""scikit-learn's logistic regression, on standardised columns with medians for missing values."""

import numpy as np
from sklearn.linear_model import LogisticRegression

from .basis import design_of, flags, ramps
from .model import Plain, Term, predict  # noqa: F401


def fit(features: np.ndarray, outcome: np.ndarray, weights: np.ndarray, about: Plain) -> Plain:
    terms = list[Term]()
    for column, (values, levels) in enumerate(zip(features.T, about["levels"], strict=True)):
        terms += flags(values, column, levels)
        if not levels:
            terms += [[("ramp", column, -np.inf, np.inf, median)] for ((*_, median),) in ramps(values, column, 1)]
    design = design_of(terms, features)
    means, spreads = design.mean(axis=0), design.std(axis=0) + 1e-12
    design -= means
    design /= spreads
    model = LogisticRegression(max_iter=1000).fit(design, outcome, weights)
    coefficients = model.coef_[0].astype(float) / spreads
    part = {"terms": terms, "coefficients": coefficients, "intercept": model.intercept_[0] - means @ coefficients}
    return {"parts": [part | {"link": "log-odds", "form": "sum", "weight": 1.0}], "shift": 0.0, "calibrated": False}
