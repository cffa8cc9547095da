"""The upper level of Algorithm 1: Pareto-UCB."""

from collections.abc import Sequence

import numpy as np

from mathmo.algorithm.history import History, Request
from mathmo.pareto import non_dominated
from mathmo.program import Framework

VARIANCE_BONUS = COUNT_BONUS = 1.0
"""c and d of equation 4."""


def upper_bounds(rewards: np.ndarray, pulls: int, all_pulls: int) -> np.ndarray:
    """Equation 4, for one framework's rewards, a row a trial."""
    exploration = np.sqrt(np.log(all_pulls) / pulls)
    return rewards.mean(axis=0) + (VARIANCE_BONUS * rewards.std(axis=0) + COUNT_BONUS) * exploration


def choose(frameworks: Sequence[Framework], history: History, rng: np.random.Generator) -> list[Request]:
    """Section 4.2: draw one of the frameworks whose optimistic rewards no other's dominate."""
    trials = [history.pulls(framework) for framework in frameworks]
    # A pending trial counts as a pull, or parallel jobs would all pile onto one framework.
    running = [sum(request.framework == framework for request in history.pending) for framework in frameworks]
    pulls = [len(done) + count for done, count in zip(trials, running, strict=True)]
    tried = [index for index, done in enumerate(trials) if done]
    if 0 in pulls or not tried:  # its bound is infinite
        return [Request(frameworks[int(np.argmin(pulls))])]
    bounds = np.array([upper_bounds(history.rewards(trials[index]), pulls[index], sum(pulls)) for index in tried])
    return [Request(frameworks[rng.choice(np.compress(non_dominated(-bounds), tried))])]
