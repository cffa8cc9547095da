"""Fits a polynomial."""

import numpy as np


def fit(x, y, *, degree: int = 1):
    return {"coefficients": np.polyfit(x, y, degree)}


def predict(fitted, x):
    return np.polyval(fitted["coefficients"], x)
