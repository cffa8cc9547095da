"""Forward selection of a few terms by the score test, with swaps, since an early choice may be outdone later."""

import itertools

import numpy as np

from .basis import design_of, sample_of
from .losses import Binomial, Cox
from .model import Term
from .newton import Solution, regress

SELECTION_CELLS, PARTNERS = 10_000_000, 30


def refit(terms: list[Term], features: np.ndarray, loss: Binomial | Cox, folds: np.ndarray) -> Solution:
    design = design_of([[], *terms], features)
    spreads = design[:, 1:].std(axis=0) + 1e-12
    design[:, 1:] /= spreads
    found = regress(design, loss, folds)
    return found._replace(coefficients=found.coefficients / spreads)


def standardised(terms: list[Term], features: np.ndarray) -> np.ndarray:
    design = design_of(terms, features)
    design -= design.mean(axis=0)
    design /= design.std(axis=0) + 1e-12
    return design


def evidence(candidates: np.ndarray, chosen: np.ndarray, slope: np.ndarray, curvature: np.ndarray) -> np.ndarray:
    """For each candidate, the chi-squared statistic for adding it to the chosen columns."""
    weighted = chosen * curvature[:, None]
    between = weighted.astype(np.float32).T @ candidates
    explained = np.linalg.solve(weighted.T @ chosen + 1e-3 * np.eye(chosen.shape[1]), between)
    own = np.einsum("ij,ij,i->j", candidates, candidates, curvature.astype(np.float32))
    pull = slope.astype(np.float32) @ candidates - (slope @ chosen) @ explained
    return pull**2 / (np.maximum(own - (between * explained).sum(axis=0), 0) + 1e-3 * own + 1)


def partners(
    chosen: list[Term],
    own: np.ndarray,
    others: list[Term],
    theirs: np.ndarray,
    slope: np.ndarray,
    curvature: np.ndarray,
) -> list[Term]:
    """The products of a chosen term and another that look best when the rest of the model is held still."""
    slope, curvature = slope.astype(np.float32), curvature.astype(np.float32)
    squares, sums = (own.T**2 * curvature) @ theirs**2, (own.T * curvature) @ theirs
    gains = ((own.T * slope) @ theirs) ** 2 / (1.001 * squares - sums**2 / curvature.sum() + 1e-9)
    best = zip(*np.unravel_index(np.argsort(-gains, axis=None)[:PARTNERS], gains.shape), strict=True)
    return [chosen[one] + others[other] for one, other in best if chosen[one][0][1] != others[other][0][1]]


def select(
    candidates: list[Term],
    costs: np.ndarray,
    features: np.ndarray,
    outcome: np.ndarray,
    weights: np.ndarray,
    most: int,
    products: bool = False,
) -> list[Term]:
    """A candidate's chi-squared must pass its cost. Products with a chosen term may join, at a higher one."""
    rows, weights = sample_of(outcome, weights, min(40_000, SELECTION_CELLS // max(len(candidates), 1)))
    features, loss = np.asfortranarray(features[rows]), Binomial(outcome[rows], weights)
    offered, chosen, beta = standardised(candidates, features), list[Term](), np.array([loss.start])
    unscaled = design_of(candidates * products, features)
    for turn in range(most + most // 2 if candidates else 0):
        design = np.column_stack([np.ones(len(rows)), standardised(chosen, features)])
        for _ in range(4):
            slope, curvature = loss.slopes(design @ beta)
            ridge = np.append(0.0, np.ones(len(chosen)))
            covariance = np.linalg.inv(design.T * curvature @ design + np.diag(ridge + 1e-6))
            step = covariance @ (slope @ design + ridge * beta)
            beta = beta - step / max(1, np.abs(step).max())
        if len(chosen) == most:
            weakest = 1 + int(np.argmin((beta**2 / np.diag(covariance))[1:]))
            beta = np.delete(beta - covariance[weakest] * beta[weakest] / covariance[weakest, weakest], weakest)
            design, dropped = np.delete(design, weakest, axis=1), chosen.pop(weakest - 1)
        else:
            dropped = None
        slope, curvature = loss.slopes(design @ beta)
        single = [term for term in chosen if len(term) == 1 and products]
        pairs = [one + other for one, other in itertools.combinations(single, 2) if one[0][1] != other[0][1]]
        if single:
            pairs += partners(single, design_of(single, features), candidates, unscaled, slope, curvature)
        gains = evidence(offered, design, slope, curvature) - costs
        gains = np.append(gains, evidence(standardised(pairs, features), design, slope, curvature) - costs.max() - 5)
        best = [*candidates, *pairs][gains.argmax()]
        if (gains.max() <= 0 and turn) or best in chosen:
            break
        chosen, beta = [*chosen, best], np.append(beta, 0.0)
        if best == dropped:
            break
    return chosen
