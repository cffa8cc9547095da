"""Discrimination and calibration of weighted predictions, with their uncertainty."""

import numpy as np

from .programs.model import SUREST, to_log_odds, to_risk

BINS, FEWEST_IN_A_BIN, DRAWS = 10, 10, 1000


def placements(risk: np.ndarray, outcome: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each row, the share of rows with the other outcome that it is rightly ranked against. A tie is a half."""
    rank = np.unique(risk, return_inverse=True)[1]
    masses = [np.bincount(rank, weights * side) for side in (1 - outcome, outcome)]
    below = [((mass.cumsum() - mass / 2) / mass.sum())[rank] for mass in masses]
    return np.where(outcome > 0, below[0], 1 - below[1])


def auroc(risk: np.ndarray, outcome: np.ndarray, weights: np.ndarray) -> float:
    return float(np.average(placements(risk, outcome, weights), weights=weights * outcome))


def log_losses(risk: np.ndarray, outcome: np.ndarray) -> np.ndarray:
    return -np.log(np.maximum(np.where(outcome > 0, risk, 1 - risk), SUREST))


def equal_mass_bins(risk: np.ndarray, weights: np.ndarray, most: int = BINS) -> np.ndarray:
    """Ties go by row order, which is random, so that a coarse model does not get fewer bins and less noise."""
    order, bins = np.argsort(risk, kind="stable"), np.empty(len(risk), int)
    count = np.clip(weights.sum() // (FEWEST_IN_A_BIN * weights.max()), 1, most)
    bins[order] = np.minimum((weights[order].cumsum() - weights[order] / 2) / weights.sum() * count, count - 1)
    return bins


def ece(risk: np.ndarray, outcome: np.ndarray, weights: np.ndarray) -> float:
    return float(np.abs(np.bincount(equal_mass_bins(risk, weights), weights * (risk - outcome))).sum() / weights.sum())


def ece_floor(risk: np.ndarray, weights: np.ndarray) -> float:
    """The ECE that these predictions would get on average if they were exactly right."""
    variances = np.bincount(equal_mass_bins(risk, weights), weights**2 * risk * (1 - risk))
    return float(np.sqrt(2 / np.pi * variances).sum() / weights.sum())


def by_block(risk: np.ndarray, outcome: np.ndarray, weights: np.ndarray, blocks: np.ndarray) -> dict[str, np.ndarray]:
    """Each score plus each block's influence on it. Their mean is the score, and two models' values pair up."""
    count, placed, area = blocks.max() + 1, placements(risk, outcome, weights), auroc(risk, outcome, weights)
    totals = np.where(outcome > 0, weights @ outcome, weights @ (1 - outcome))
    found = {"auroc": area + count * np.bincount(blocks, weights * (placed - area) / totals)}
    for name, losses in (("log_loss", log_losses(risk, outcome)), ("brier", (risk - outcome) ** 2)):
        mean = np.average(losses, weights=weights)
        found[name] = mean + count * np.bincount(blocks, weights * (losses - mean)) / weights.sum()
    return found


def bootstrap(risk: np.ndarray, outcome: np.ndarray, weights: np.ndarray, blocks: np.ndarray) -> dict[str, np.ndarray]:
    """Each score under resampling of the blocks. Those of the ECE are shifted, since resampling adds to its bias."""
    count, bins = blocks.max() + 1, equal_mass_bins(risk, weights)
    drawn = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), DRAWS)
    draws = {name: drawn @ values / count for name, values in by_block(risk, outcome, weights, blocks).items()}
    gaps = np.bincount(blocks * BINS + bins, weights * (risk - outcome), count * BINS).reshape(count, BINS)
    errors = np.abs(drawn @ gaps).sum(axis=1) / np.maximum(drawn @ np.bincount(blocks, weights), 1)
    draws["ece"] = errors - errors.mean() + ece(risk, outcome, weights)
    return {name: values.clip(0, None if name == "log_loss" else 1) for name, values in draws.items()}


def timidity(risk: np.ndarray, outcome: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    """How many times wider recalibrating spreads the predictions, and the standard score of the need for it."""
    odds = to_log_odds(risk)
    design = np.column_stack([np.ones(len(odds)), (odds - odds.mean()) / odds.std()])
    beta = np.array([to_log_odds(np.average(outcome, weights=weights)), 0.0])
    for _ in range(8):
        fitted = to_risk(design @ beta)
        covariance = np.linalg.inv(design.T * (weights * fitted * (1 - fitted)) @ design + 0.01 * np.eye(2))
        beta += np.clip(covariance @ (weights * (outcome - fitted) @ design), -1, 1)
    return to_risk(design @ beta).std() / risk.std(), (beta[1] - odds.std()) / covariance[1, 1] ** 0.5
