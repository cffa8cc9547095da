import numpy as np

from mathmo import Family, Framework, Infeasible, Instance, Kind, Objective, Problem, Range


def check(instance, weights):
    weights = np.asarray(weights, dtype=float)
    if weights.shape != instance.answers.shape[1:] or not (weights.min() >= 0 and np.isclose(weights.sum(), 1)):
        raise Infeasible("give each asset a weight of 0 or more, and make them sum to 1")
    return weights


def market(seed):
    rng = np.random.default_rng(seed)
    risk = rng.uniform(0.5, 3, 12)
    returns = 0.1 * risk + risk * (rng.normal(size=(750, 12)) + 0.5 * rng.normal(size=(750, 1)))
    return Instance({"history": returns[:500]}, answers=returns[500:])


def mean_variance(history, *, appetite=1.0, shrinkage=0.2):
    covariance = np.cov(history.T)
    covariance += shrinkage * (np.diag(np.diag(covariance)) - covariance)
    weights = np.linalg.solve(covariance, 1 + appetite * (history.mean(0) - history.mean())).clip(1e-9)
    return weights / weights.sum()


kind = Kind(
    "portfolio",
    "solve(history) takes daily returns in percent, days x assets, and returns weights of 0 or more that sum to 1.",
    [
        Objective("return", "max", lambda instance, weights: (instance.answers @ weights).mean()),
        Objective("risk", "min", lambda instance, weights: (instance.answers @ weights).std()),
    ],
    check=check,
    seconds=10,
)
space = {"appetite": Range(0.1, 100.0, log=True), "shrinkage": Range(0.0, 1.0)}
problem = Problem(
    "portfolio",
    "Spread money over assets, for a high return at low risk in the year that follows their history.",
    kind,
    search=[market(seed) for seed in range(6)],
    test=[market(seed) for seed in range(6, 12)],
    families=[Family("mean-variance", Framework("quadratic optimisation"), mean_variance, space)],
)
