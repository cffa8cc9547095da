"""Penalised regression by Newton's method, with penalties that the evidence sets (MacKay, 1992)."""

from typing import NamedTuple

import numpy as np

from .losses import Binomial, Cox
from .model import Plain, Term, linked

PRIOR_VARIANCE = 0.1
"""Of a standardised coefficient. It counts as one observation, which keeps separable data from running away."""


class Solution(NamedTuple):
    coefficients: np.ndarray
    intercept: float
    covariance: np.ndarray
    score: np.ndarray
    held_out: np.ndarray


def gram(design: np.ndarray, curvature: np.ndarray) -> np.ndarray:
    total = np.zeros((design.shape[1],) * 2)
    for start in range(0, len(design), 4096):
        block = design[start : start + 4096] * np.sqrt(curvature[start : start + 4096, None], dtype=design.dtype)
        total += block.T @ block
    return total


def regress(
    design: np.ndarray,
    loss: Binomial | Cox,
    folds: np.ndarray,
    groups: np.ndarray | None = None,
    families: np.ndarray | None = None,
    shrink: float = 1.0,
) -> Solution:
    """The first column of `design` is ones, and the rest are centred in place. A group of them shares a prior variance.

    With `families`, which are unions of groups, each group's variance is drawn towards that of its family.
    """
    means = design[:, 1:].mean(axis=0, dtype=float)
    design[:, 1:] -= means.astype(design.dtype)
    groups = np.zeros(len(means), int) if groups is None else groups
    beta, precision = np.append(loss.start, np.zeros(len(means))), np.append(1e-3, np.full(len(means), 10.0))
    score = np.full(len(design), loss.start)
    for _ in range(30):
        slope, curvature = loss.slopes(score)
        hessian = gram(design, curvature)
        pull = hessian @ beta - slope.astype(design.dtype) @ design
        for _ in range(3 if len(means) < 300 else 1):
            covariance = np.linalg.inv(hessian + np.diag(precision))
            squares, used = (covariance @ pull)[1:] ** 2, np.maximum(1 - precision * np.diag(covariance), 0)[1:]
            usual = PRIOR_VARIANCE if families is None else _variance(families, squares, used, PRIOR_VARIANCE)
            precision[1:] = shrink / np.maximum(_variance(groups, squares, used, usual), 1e-6)
        step = np.linalg.solve(hessian + np.diag(precision), pull) - beta
        change, before = design @ step.astype(design.dtype), loss.value(score) + precision @ beta**2 / 2
        for share in 0.5 ** np.arange(12):
            gain = before - loss.value(score + share * change) - precision @ (beta + share * step) ** 2 / 2
            if gain > -1e-6:
                break
        beta, score = beta + share * step, score + share * change
        if gain < 0.01 + 1e-6 * len(design):
            break
    held_out, whole, offset = np.empty(len(design)), hessian + np.diag(precision), loss.offset(score)
    slope = loss.slopes(score)[0]
    for fold in np.unique(folds):  # one Newton step away from the whole fit stands in for fitting without the fold
        rows = np.flatnonzero(folds == fold)
        block = design[rows]
        step = np.linalg.solve(whole - gram(block, curvature[rows]), slope[rows].astype(design.dtype) @ block)
        held_out[rows] = score[rows] + block @ step.astype(design.dtype)
    intercept = beta[0] + offset - means @ beta[1:]
    return Solution(beta[1:], intercept, covariance[1:, 1:], score, linked(loss.link, held_out + offset))


def _variance(groups: np.ndarray, squares: np.ndarray, used: np.ndarray, usual: float | np.ndarray) -> np.ndarray:
    return (np.bincount(groups, squares)[groups] + usual) / (np.bincount(groups, used)[groups] + 1)


def terms_part(terms: list[Term], coefficients: np.ndarray, intercept: float, link: str, form: str = "sum") -> Plain:
    return {"terms": terms, "coefficients": coefficients, "intercept": float(intercept), "link": link, "form": form}
