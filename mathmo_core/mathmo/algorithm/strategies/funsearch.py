"""FunSearch (Romera-Paredes et al., 2024): islands that improve on their best, by the mean of the objectives."""

from collections.abc import Sequence

import numpy as np

from mathmo.algorithm.history import History, Request
from mathmo.algorithm.strategies.softmax import draw
from mathmo.program import Framework
from mathmo.trial import Trial

# Its authors' ten islands would never get past their seeds in 20 evaluations.
ISLANDS, SEEDS, RESET_EVERY, TEMPERATURE = 2, 3, 12, 0.1


def choose(frameworks: Sequence[Framework], history: History, rng: np.random.Generator) -> list[Request]:
    trials = history.pulls(None)
    scores = dict(zip((trial.id for trial in trials), history.rewards(trials).mean(axis=1), strict=True))
    # Islands take turns, so that a trial's number tells which one it belongs to.
    island = _islands(trials, scores)[history.number % ISLANDS]
    if not island or history.number <= SEEDS * ISLANDS:
        return [Request(operation="sample", screened=False)]
    levels = np.unique([scores[trial.id] for trial in island])
    drawn = levels[draw(levels / TEMPERATURE, 2, rng)]
    parents = [_short_one([trial for trial in island if scores[trial.id] == level], rng) for level in sorted(drawn)]
    return [Request(None, parents, "improve", screened=False)]


def _islands(trials: Sequence[Trial], scores: dict[str, float]) -> list[list[Trial]]:
    """Now and then the weakest island starts again from the best program of all."""
    islands: list[list[Trial]] = [[] for _ in range(ISLANDS)]
    for count, trial in enumerate(trials, 1):
        islands[trial.number % ISLANDS] += [trial] * trial.ok
        if count % RESET_EVERY == 0 and all(islands):
            leaders = [max(island, key=lambda each: scores[each.id]) for island in islands]
            weakest, *_, strongest = np.argsort([scores[leader.id] for leader in leaders])
            islands[weakest] = [leaders[strongest]]
    return islands


def _short_one(group: Sequence[Trial], rng: np.random.Generator) -> Trial:
    lengths = np.array([len(trial.program.source) for trial in group])
    return group[draw(-lengths / max(lengths.max(), 1), 1, rng)[0]]
