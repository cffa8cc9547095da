"""The upper level: what the next iteration asks of the proposer. A strategy keeps no state but the history."""

from collections.abc import Callable, Sequence

import numpy as np

from mathmo.algorithm.history import History, Request
from mathmo.algorithm.strategies import flat, funsearch, gain, meoh, naive, paper, random
from mathmo.program import Framework

Strategy = Callable[[Sequence[Framework], History, np.random.Generator], Sequence[Request]]
"""The candidates of all its requests are screened together."""

STRATEGIES: dict[str, Strategy] = {
    "gain": gain.choose,
    "paper": paper.choose,
    "random": random.choose,
    "flat": flat.choose,
    "naive": naive.choose,
    "meoh": meoh.choose,
    "funsearch": funsearch.choose,
}
