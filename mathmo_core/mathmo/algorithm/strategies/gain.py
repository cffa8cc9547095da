"""The default: the candidate with the most expected hypervolume gain, from whichever framework.

Pareto-UCB scores a framework by its mean, although the front is made of its best, and goes on paying for gains that are
over (A.2.1). Here every framework and every front member offers candidates, and the surrogate chooses among them all.
"""

from collections.abc import Sequence

import numpy as np

from mathmo.algorithm.history import History, Request
from mathmo.algorithm.strategies import paper
from mathmo.program import Framework

PARENTS = 6
PATIENCE = 3
"""A slow framework waits for this many trials for each framework that there is."""


def choose(frameworks: Sequence[Framework], history: History, rng: np.random.Generator) -> list[Request]:
    if history.origin == "llm":  # its candidates cost money, so one framework must be picked unseen
        return paper.choose(frameworks, history, rng)
    begun = {request.framework for request in history.pending}
    untried = [each for each in frameworks if each not in begun and not history.within(each)]
    # The slow ones wait for the others to build a front, but not so long that they miss their turn.
    waiting = [each for each in untried if each.slow]
    if history.number > PATIENCE * len(frameworks) or history.left <= len(untried) or len(waiting) == len(frameworks):
        waiting = []
    if due := [each for each in untried if each not in waiting]:
        return [Request(min(due, key=lambda each: each.slow))]
    offered = {each.name: each for each in frameworks if each not in waiting}
    front = [trial for trial in history.leaders if trial.program.framework in offered]
    parents = [front[index] for index in rng.permutation(len(front))[:PARENTS]]
    improved = [Request(offered[parent.program.framework], [parent], "improve") for parent in parents]
    # Before there are results to predict from, the first request wins, so parallel jobs each put another first.
    plain, turn = list(map(Request, offered.values())), history.number % len(offered) if history.pending else 0
    return [*plain[turn:], *plain[:turn], *improved]
