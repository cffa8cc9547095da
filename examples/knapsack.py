"""A new kind with no family, so it needs an LLM: mathmo run examples/knapsack.py --llm MODEL"""

import numpy as np

from mathmo import SECONDS, Infeasible, Instance, Kind, Objective, Problem


def value(instance, chosen):
    values, weights, capacity = instance.inputs.values()
    if len(set(chosen)) < len(chosen) or not set(chosen) <= set(range(len(values))):
        raise Infeasible("the items must be distinct indices")
    if sum(weights[item] for item in chosen) > capacity:
        raise Infeasible("the items weigh more than the capacity")
    return sum(values[item] for item in chosen)


def sack(items, rng):
    weights = rng.integers(1, 1000, items)
    return Instance({"values": weights + rng.integers(1, 200, items), "weights": weights, "capacity": 150 * items})


kind = Kind(
    "knapsack",
    "solve(values, weights, capacity) returns the indices of the items to pack, whose weights fit the capacity.",
    [Objective("value", "max", value, "The total value packed", scale="gap"), SECONDS],
    stand_in=lambda like, rng: sack(6, rng),
)
sacks = [sack(200, np.random.default_rng(seed)) for seed in range(10)]
problem = Problem("knapsack", "Pack the most valuable set of items, each at most once.", kind, sacks[:5], sacks[5:])
