"""Ordinary least squares, with the median in place of a missing value."""

from typing import Any

import numpy as np

from mathmo_tpsr.algebra import simplify

from .equation import predict  # noqa: F401


def fit(features: np.ndarray, target: np.ndarray, *, slopes: bool = True) -> Any:
    x = np.where(np.isnan(features), np.nanmedian(features, axis=0), features)
    varying = np.flatnonzero((np.ptp(x, axis=0) > 0) & slopes)
    centre, span = x[:, varying].mean(axis=0), np.ptp(x[:, varying], axis=0)
    weights = np.linalg.lstsq((x[:, varying] - centre) / span, target - target.mean(), rcond=1e-10)[0] / span
    terms = (["mul", float(weight), ["var", f"x{index}"]] for weight, index in zip(weights, varying, strict=True))
    return {"equation": simplify(["add", 0.0, *terms, float(target.mean() - centre @ weights)])}
