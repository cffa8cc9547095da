"""Making a user's table fit for the search: checked, complete, in moderate units and at most ten columns wide."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mathmo.equations import Expression
from mathmo_tpsr.tokens import MAX_VARIABLES, Array

ENOUGH_ROWS, MOST_ROWS = 30, 20_000


class Table(NamedTuple):
    """Shuffled rows. `inputs` and `target` are rescaled; `leaves` and `unit` lead back to the user's units."""

    columns: dict[str, Array]
    inputs: Array
    leaves: list[Expression]
    target: Array
    unit: float
    weights: Array


def checked(inputs: ArrayLike, target: ArrayLike, names: Sequence[str] | None) -> tuple[Array, Array, list[str]]:
    """Float arrays and names, or a ValueError that says what is wrong."""
    try:
        x, y = np.array(inputs, dtype=float), np.array(target, dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"The inputs and the target must be numbers: {error}") from error
    x = x[:, None] if x.ndim == 1 else x
    if x.ndim != 2 or y.shape != x.shape[:1]:
        raise ValueError(
            f"Expected inputs of shape (rows, columns) and a target of shape (rows,): {x.shape}, {y.shape}."
        )
    labels = getattr(inputs, "columns", [f"x{index}" for index in range(x.shape[1])]) if names is None else names
    labels = [str(label) for label in labels]
    if not len(labels) == len(set(labels)) == x.shape[1]:
        raise ValueError(f"Expected {x.shape[1]} distinct column names, not {labels}.")
    for label, values in [*zip((f"Column {label!r}" for label in labels), x.T, strict=True), ("The target", y)]:
        if np.isinf(values).any():
            raise ValueError(f"{label} has an infinite value. Mark a missing value with NaN.")
    if np.isnan(y).all():
        raise ValueError("The target has no values.")
    return x, y, labels


def prepare(x: Array, y: Array, names: list[str], rng: np.random.Generator) -> Table:
    """Rows with a gap are left out while enough remain, since a filled gap would spoil an exact law."""
    rows = rng.permutation(np.flatnonzero(~np.isnan(y)))[:MOST_ROWS]
    x, y = x[rows], y[rows]
    gaps = np.isnan(x)
    enough = min(ENOUGH_ROWS, len(y) / 2)
    kept = [index for index in range(len(names)) if _varies(x[:, index]) and (~gaps[:, index]).sum() >= enough]
    x[:, kept] = np.where(gaps[:, kept], np.nanmedian(x[:, kept], axis=0), x[:, kept]) if kept else 0
    if len(kept) > MAX_VARIABLES and _varies(y):
        kept = [kept[index] for index in _most_relevant(x[:2000, kept], y[:2000])]
    complete = ~gaps[:, kept].any(axis=1)
    if complete.sum() >= max(enough, len(y) / 10):
        x, y = x[complete], y[complete]
    kept = [index for index in kept if _varies(x[:, index]) and _varies(y)]
    factors = [1 / _unit(x[:, index]) for index in kept]
    leaves: list[Expression] = [["mul", f, ["var", names[index]]] for f, index in zip(factors, kept, strict=True)]
    columns = {names[index]: x[:, index] for index in kept}
    return Table(columns, x[:, kept] * factors, leaves, y / _unit(y), _unit(y), np.ones(len(y)))


def _varies(values: Array) -> bool:
    present = values[~np.isnan(values)]
    return len(present) > 0 and present.max() / 2 - present.min() / 2 > 1e-14 * np.abs(present).max()


def _unit(values: Array) -> float:
    """A power of ten that brings extreme values near one. Moderate ones keep their units, where laws are simplest."""
    decades = math.log10(max(float(np.abs(values).max()), 1e-300))
    return 10.0 ** math.floor(decades) if abs(decades) > 3 else 1.0


def _most_relevant(x: Array, y: Array) -> list[int]:
    """Forward selection of ten columns, each judged by how well its curves and products explain what is left."""
    ranks = np.transpose([_ranks(column) for column in x.T])
    left = np.column_stack([_ranks(y), y / np.abs(y).max(), np.abs(_ranks(y))])
    left = (left - left.mean(axis=0)) / (left.std(axis=0) + 1e-12)
    chosen: list[int] = []

    def remainder(index: int) -> Array:
        # Before any column is chosen, a pure product shows only in the third target, the spread.
        r = ranks[:, index]
        basis = np.column_stack([np.vander(r, 5), r[:, None] * ranks[:, chosen[:4]]])
        return left - basis @ np.linalg.lstsq(basis, left)[0]

    for _ in range(MAX_VARIABLES):
        others = (index for index in range(x.shape[1]) if index not in chosen)
        best = min(others, key=lambda index: np.log(remainder(index).var(axis=0) + 1e-12).sum())
        left = remainder(best)
        chosen.append(best)
    return sorted(chosen)


def _ranks(values: Array) -> Array:
    """Mid-ranks between -1 and 1."""
    ordered = np.sort(values)
    return (ordered.searchsorted(values) + ordered.searchsorted(values, "right")) / len(values) - 1
