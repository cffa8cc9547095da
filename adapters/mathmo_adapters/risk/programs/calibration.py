"""Platt scaling and stacking, which are the same regression on one model's held-out log-odds or on several."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize

from .model import Plain, to_risk

Learnt = tuple[Plain, np.ndarray]
"""A part of a model, and the log-odds that each training row gets when its fold is held out (NaN if it never is)."""

PULL = 8.0
"""The prior precision that holds the weights near equal shares of 1, where there are few events to say otherwise."""


def combined(members: Sequence[Learnt], outcome: np.ndarray, weights: np.ndarray, calibrate: bool) -> Plain:
    found = usual = np.append(np.full(len(members), 1 / len(members)), 0.0)
    if calibrate:
        odds = np.column_stack([*(held_out for _, held_out in members), np.ones(len(outcome))])
        known = np.isfinite(odds).all(axis=1)
        odds, outcome, weights = odds[known], outcome[known], weights[known]

        def cost(shares: np.ndarray) -> tuple[float, np.ndarray]:
            total, away = odds @ shares, shares - usual
            loss = weights @ (np.logaddexp(0, total) - outcome * total) + PULL * away @ away / 2
            return loss, (weights * (to_risk(total) - outcome)) @ odds + PULL * away

        found = minimize(cost, usual, jac=True, method="L-BFGS-B", bounds=[(0, None)] * len(members) + [(None, None)]).x
    parts = [part | {"weight": share} for (part, _), share in zip(members, found[:-1], strict=True) if share > 0]
    return {"parts": parts or [members[0][0] | {"weight": 0.0}], "shift": found[-1], "calibrated": calibrate}
