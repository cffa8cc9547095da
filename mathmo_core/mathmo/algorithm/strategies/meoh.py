"""MEoH (Yao et al., 2025): evolution that keeps a program unless it resembles the ones that dominate it."""

import ast
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from mathmo import pareto
from mathmo.algorithm.history import History, Operation, Request
from mathmo.algorithm.strategies.softmax import draw
from mathmo.program import Framework
from mathmo.source import parse
from mathmo.trial import Trial

POPULATION = 5
"""Its authors' 20 would never reach a second generation in 20 evaluations."""
ROTATION: list[tuple[Operation, int]] = [("differ", 2), ("cross", 2), ("restructure", 1), ("tune", 1)]


def choose(frameworks: Sequence[Framework], history: History, rng: np.random.Generator) -> list[Request]:
    working, population = [trial for trial in history.pulls(None) if trial.ok], list[Trial]()
    for end in range(POPULATION, len(working) + 1, POPULATION):
        merged = population + working[end - POPULATION : end]
        population = [merged[index] for index in np.argsort(-fitness(merged, history), kind="stable")[:POPULATION]]
    if not population:
        return [Request(operation="sample", screened=False)]
    operation, count = ROTATION[history.number % len(ROTATION)]
    drawn = draw(fitness(population, history), count, rng)
    return [Request(None, [population[index] for index in drawn], operation, screened=False)]


def fitness(trials: Sequence[Trial], history: History) -> np.ndarray:
    """Minus the sum of each program's similarity to the others that weakly dominate it."""
    costs = pareto.costs(history.objectives, [trial.scores for trial in trials])
    dominates = (costs[:, None] <= costs[None]).all(axis=2) & ~np.eye(len(trials), dtype=bool)
    trees = [_subtrees(trial.program.code) for trial in trials]
    similarity = [[len(dominator & tree) / len(dominator) for tree in trees] for dominator in trees]
    return -(dominates * similarity).sum(axis=0)


@lru_cache(maxsize=256)
def _subtrees(code: str) -> frozenset[int]:
    hashes: dict[ast.AST, int] = {}
    for node in reversed(list(ast.walk(parse(code)))):  # children before their parents
        leaves = [value for _, value in ast.iter_fields(node) if not isinstance(value, ast.AST | list)]
        hashes[node] = hash((type(node), repr(leaves), *(hashes[child] for child in ast.iter_child_nodes(node))))
    return frozenset(hashes.values())
