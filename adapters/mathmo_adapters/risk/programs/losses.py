"""What a score is fitted to: the outcome at the horizon, or the times of the events."""

import numpy as np

from .model import Plain, to_log_odds, to_risk


class Binomial:
    """The weighted log loss."""

    link = "log-odds"

    def __init__(self, outcome: np.ndarray, weights: np.ndarray) -> None:
        self.outcome, self.weights = outcome, weights
        self.start = float(to_log_odds(np.average(outcome, weights=weights)))

    def value(self, score: np.ndarray) -> float:
        return float(self.weights @ (np.maximum(score, 0) + np.log1p(np.exp(-np.abs(score))) - self.outcome * score))

    def slopes(self, score: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The first and second derivatives for each row."""
        risk = to_risk(score)
        return self.weights * (risk - self.outcome), self.weights * risk * (1 - risk)

    def offset(self, score: np.ndarray) -> float:
        return 0.0


class Cox:
    """The partial likelihood, with Breslow's treatment of ties and his baseline hazard."""

    link, start = "hazard", 0.0

    def __init__(self, about: Plain) -> None:
        times, self.rank = np.unique(about["time"], return_inverse=True)
        self.event, self.early = about["event"], times <= about["horizon"]
        self.deaths = np.bincount(self.rank, self.event)

    def _at_risk(self, score: np.ndarray) -> np.ndarray:
        return np.bincount(self.rank, np.exp(np.clip(score, -30, 30)))[::-1].cumsum()[::-1]

    def value(self, score: np.ndarray) -> float:
        return float(self.deaths @ np.log(self._at_risk(score)) - self.event @ score)

    def slopes(self, score: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        expected = (self.deaths / self._at_risk(score)).cumsum()[self.rank] * np.exp(np.clip(score, -30, 30))
        return expected - self.event, expected

    def offset(self, score: np.ndarray) -> float:
        """What turns the score into the log of the cumulative hazard at the horizon."""
        return float(np.log((self.deaths / self._at_risk(score))[self.early].sum()))
