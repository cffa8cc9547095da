"""Building equations as trees, and a fitted model from them."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from .simulation import Model

Tree = Any


def series_names(count: int) -> list[str]:
    return [f"{{{index}}}" for index in range(count)]


def var(name: str, lag: int = 0) -> Tree:
    return ["var", f"{name}(t-{lag})" if lag else name]


def add(*terms: Tree) -> Tree:
    flat = [part for term in terms for part in _operands(term, "add") if part != 0]
    return ["add", *flat] if len(flat) > 1 else flat[0] if flat else 0.0


def mul(*factors: Tree) -> Tree:
    flat = [part for factor in factors for part in _operands(factor, "mul")]
    number = float(np.prod([part for part in flat if not isinstance(part, list)]))
    flat = [number] * (number != 1) + [part for part in flat if isinstance(part, list)]
    return 0.0 if number == 0 else ["mul", *flat] if len(flat) > 1 else flat[0] if flat else 1.0


def _operands(tree: Tree, operation: str) -> list[Tree]:
    return tree[1:] if isinstance(tree, list) and tree[0] == operation else [tree]


def weighted(coefficients: Iterable[float], terms: Iterable[Tree]) -> Tree:
    return add(*(mul(float(number), term) for number, term in zip(coefficients, terms, strict=True)))


def substituted(tree: Tree, values: dict[str, Tree]) -> Tree:
    if not isinstance(tree, list):
        return tree
    if tree[0] == "var":
        return values.get(tree[1], tree)
    operands = [substituted(operand, values) for operand in tree[1:]]
    return add(*operands) if tree[0] == "add" else mul(*operands) if tree[0] == "mul" else [tree[0], *operands]


def waves(period: float, harmonics: int) -> list[Tree]:
    """The cosine and sine of each harmonic. At two steps a cycle the sine is always 0."""
    angles = [mul(2 * np.pi * harmonic / period, var("t")) for harmonic in range(1, harmonics + 1)]
    return [[function, angle] for angle in angles for function in ("cos", "sin")][: max(round(period) - 1, 2)]


def model_of(history: np.ndarray, parameters: int, lines: Sequence[str] = (), **parts: Any) -> Model:
    """`given` holds paths that no equation states, which makes the model a black box."""
    lowest = history.min(axis=0)
    # A series that has turned back from zero is taken for a count. One that is still falling may cross it.
    span, rise = np.ptp(history, axis=0), (history - np.minimum.accumulate(history)).max(axis=0)
    turned = (history.argmin(axis=0) < 0.9 * len(history)) | (rise > span / 2)
    floored = (lowest == 0) | ((lowest > 0) & turned)
    past = dict(zip(series_names(history.shape[1]), history[-1:].T.tolist(), strict=True)) | parts.pop("past", {})
    model = {"rates": {}, "equations": {}, "given": {}, "step": 1.0, "past": past, "floored": floored.tolist()}
    return model | {"parameters": int(parameters), "lines": list(lines)} | parts
