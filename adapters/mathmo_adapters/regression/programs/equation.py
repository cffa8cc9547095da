"""Predicting with a stated equation."""

from typing import Any

import numpy as np

import mathmo_tpsr.discovery


def predict(fitted: dict[str, Any], features: np.ndarray) -> np.ndarray:
    return mathmo_tpsr.predict(fitted["equation"], {f"x{index}": column for index, column in enumerate(features.T)})
