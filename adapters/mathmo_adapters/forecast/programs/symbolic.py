"""Differential or difference equations of any form, found by symbolic regression."""

import numpy as np

from mathmo_tpsr import Settings, discover

from .lags import lag_terms, lagged
from .simulation import Model
from .simulation import predict as predict
from .trees import Tree, add, model_of, series_names, substituted, var

ROWS, EFFORT = 200, 0.02


def constants_in(tree: Tree) -> int:
    if not isinstance(tree, list):
        return int(tree not in (-1, 1))
    return 0 if tree[0] == "var" else sum(map(constants_in, tree[1:]))


def fit(
    history: np.ndarray,
    seasons: list[float],
    horizon: int,
    step: float,
    *,
    form: str = "difference",
    largest: int = 15,
    seed: int = 0,
) -> Model:
    """Each equation is the best supported one of at most `largest` symbols."""
    names, values = series_names(history.shape[1]), history[-ROWS:]
    rates, equations, found = {}, {}, []
    for index, name in enumerate(names):
        if form == "differential":
            terms, inputs = [var(each) for each in names], (values[1:] + values[:-1]) / 2
            target = np.diff(values[:, index]) / step
        else:
            links = [*((other, 1) for other in range(len(names))), (index, 2)]
            terms, inputs = lag_terms(names, links)[1:], lagged(values, links, 2)[:, 1:]
            target = np.diff(values[1:, index])
        labels = [f"x{column}" for column in range(len(terms))]
        front = discover(inputs, target, labels, seed=seed, settings=Settings(effort=EFFORT)).front
        best = min(
            (equation for equation in front if equation.size <= largest),
            key=lambda equation: len(target) * np.log(equation.error + 1e-12) + equation.size * np.log(len(target)) / 2,
        )
        found.append(substituted(best.expression, dict(zip(labels, terms, strict=True))))
        if form == "differential":
            rates[name] = found[-1]
        else:
            equations[name] = add(var(name, 1), found[-1])
    past = dict(zip(names, values[-2:].T.tolist(), strict=True))
    parts = {"rates": rates, "equations": equations, "past": past, "step": step, "standalone": True}
    return model_of(history, sum(map(constants_in, found)), **parts)
