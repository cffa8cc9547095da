"""Scores, describes and draws a model. The last instance's fit is the model; the others are its folds."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mathmo import Equation, Infeasible, Instance, Layer, Outcome, Picture, Scores, Structure, equations

BLACK_BOX, NODES_A_NUMBER = 1000, 3
MOST_UNDEFINED, PICTURED = 0.25, 40


@dataclass(frozen=True)
class Answers:
    observed: np.ndarray
    blocks: np.ndarray
    """Random sets of whole groups, on which models are compared in pairs."""
    variables: list[str]
    target: str


def check(instance: Instance, output: Any) -> np.ndarray:
    predicted, rows = np.asarray(output), len((instance.query or {})["features"])
    if predicted.shape != (rows,) or predicted.dtype.kind not in "biuf":
        raise Infeasible("predict must return a flat array with one number for each row")
    return np.where(np.isfinite(predicted), predicted, np.nan).astype(float)


def stated(fitted: Any) -> Any:
    """The equation in a fitted state, or None."""
    return fitted.get("equation") if isinstance(fitted, dict) else None


def positions(tree: equations.Expression) -> list[int]:
    """The columns of `features` that an equation reads."""
    return [int(name[1:]) for name in equations.variables(tree)]


def score(outcome: Outcome) -> Scores:
    for each in zip(outcome.instances, outcome.outputs, outcome.fitted, strict=True):
        _verify(*each)
    answers, final = outcome.instances[-1].answers, outcome.outputs[-1]
    held_out = _held_out(outcome)
    undefined = np.isnan(held_out) | np.isnan(final)
    if undefined.mean() > MOST_UNDEFINED:
        raise Infeasible(f"it is undefined on {undefined.sum()} of {len(undefined)} rows")
    # The folds vouch for the method. They must not lend their score to a final fit that came out worse.
    losses = max((_losses(outcome.instances[-1], predicted) for predicted in (held_out, final)), key=np.sum)
    by_block = np.bincount(answers.blocks, losses)
    samples = 1 - by_block * len(by_block)
    tree, measures = stated(outcome.fitted[-1]), {"undefined": int(undefined.sum())} if undefined.any() else {}
    if tree is None:
        complexity = BLACK_BOX + NODES_A_NUMBER * _count_numbers(outcome.fitted[-1])
    else:
        complexity, measures = equations.size(tree), {**measures, "equation_error": losses.sum()}
    return Scores({"r2": 1 - losses.sum(), "complexity": complexity}, dict(measures), {}, {"r2": samples.tolist()})


def describe(outcome: Outcome) -> Structure:
    answers, fitted = outcome.instances[-1].answers, outcome.fitted[-1]
    if (tree := stated(fitted)) is None:
        numbers = _count_numbers(fitted)
        return Structure(lines=[f"No equation: {numbers:,} fitted numbers."], parameters=numbers, complete=False)
    named = equations.renamed(tree, lambda name: answers.variables[int(name[1:])])
    return Structure([Equation(answers.target, named)], parameters=_count_numbers(tree))


def pictures(outcome: Outcome) -> list[Picture]:
    """Reports are forwarded, so each point is the mean of several rows with like predictions."""
    answers, predicted = outcome.instances[-1].answers, _held_out(outcome)
    order = np.argsort(predicted)[: np.sum(~np.isnan(predicted))]
    bins = np.array_split(order, np.clip(len(order) // 3, 1, PICTURED))
    x, y = (np.array([values[rows].mean() for rows in bins]) for values in (predicted, answers.observed))
    unit = np.abs(answers.observed).max() or 1.0
    scatter = np.array([((answers.observed - predicted)[rows] / unit).std() * unit for rows in bins])
    ends = [min(*x, *y), max(*x, *y)]
    layers = [
        Layer("band", x, y - scatter, "scatter of the rows", y + scatter),
        Layer("dashes", ends, ends, "perfect"),
        Layer("points", x, y, "mean of like rows"),
    ]
    return [Picture("Predicted and observed", layers, f"predicted {answers.target}", answers.target, square=True)]


def _held_out(outcome: Outcome) -> np.ndarray:
    """Predictions for the last instance's rows, from fits that did not see them."""
    return np.concatenate(outcome.outputs[:-1] or outcome.outputs)


def _losses(instance: Instance, predicted: np.ndarray) -> np.ndarray:
    """Each row's part of 1 - R2. Where a model is undefined, it is taken to predict the mean."""
    training = instance.inputs["target"]
    unit = np.abs(training).max()  # squares of extreme units would overflow
    observed, training = instance.answers.observed / unit, training / unit
    with np.errstate(over="ignore"):
        misses = np.where(np.isnan(predicted), training.mean(), predicted / unit) - observed
        centre = observed.mean() if np.ptp(observed) else training.mean()  # equal values have no variance of their own
        return misses**2 / (np.square(observed - centre).sum() or len(observed) * training.var())


def _verify(instance: Instance, predicted: np.ndarray, fitted: Any) -> None:
    """A program earns an equation's complexity only by predicting with that equation."""
    if (tree := stated(fitted)) is None:
        return
    features = (instance.query or {})["features"]
    try:
        values = check(instance, equations.evaluate(tree, {f"x{at}": column for at, column in enumerate(features.T)}))
    except ValueError as error:
        raise Infeasible(f"its equation is malformed: {error}") from None
    if not np.allclose(values, predicted, 1e-9, 1e-7 * np.ptp(instance.inputs["target"]), equal_nan=True):
        raise Infeasible("its predictions are not those of its equation")


def _count_numbers(state: Any) -> int:
    if isinstance(state, dict | list):
        return sum(map(_count_numbers, state.values() if isinstance(state, dict) else state))
    return 0 if state is None or isinstance(state, str) else int(np.size(state))
