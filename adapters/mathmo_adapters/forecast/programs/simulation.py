"""Runs a fitted model forward from its equations, so what a reader is shown is what makes the forecast."""

import math
import re
from collections.abc import Callable
from typing import Any

import numpy as np

Model = dict[str, Any]
"""`rates` and `equations` map names to trees, and `past` maps them to their latest values. Series i is named "{i}"."""

SUBSTEPS = 8
FUNCTIONS = {name: getattr(math, name) for name in ("sin", "cos", "tan", "exp", "log", "tanh", "asin", "acos", "atan")}
FUNCTIONS |= {"pow": math.pow, "abs": abs, "max": max, "min": min, "sign": np.sign}


def predict(fitted: Model, steps: int) -> np.ndarray:
    """The next `steps` rows. They are NaN if the model diverges."""
    if "members" in fitted:
        return np.mean([predict(member, steps) for member in fitted["members"]], axis=0)
    if any(len(path) < steps for path in fitted["given"].values()):
        raise ValueError("This model was fitted for a shorter horizon. Call fit again with the one that you need.")
    try:
        paths = simulate(fitted, steps)
    except (ArithmeticError, ValueError):
        return np.full((steps, len(fitted["floored"])), np.nan)
    forecast = np.column_stack([paths[f"{{{index}}}"][-steps:] for index in range(len(fitted["floored"]))])
    return np.where(fitted["floored"], np.maximum(forecast, 0), forecast)


def simulate(model: Model, steps: int) -> dict[str, list[float]]:
    """The time t is 0 at the last row. A name with no equation is a forecast error, which is 0 from then on."""
    names = dict.fromkeys([*model["past"], *model["given"], *model["equations"]])
    paths = {name: [float(value) for value in model["past"].get(name, [])] for name in names}
    rates = {name: compiled(tree, paths) for name, tree in model["rates"].items()}
    equations = {name: compiled(tree, paths) for name, tree in model["equations"].items()}
    for row in range(steps):
        for name, path in paths.items():
            path.append(path[-1] if name in rates else model["given"][name][row] if name in model["given"] else 0.0)
        for substep in range(SUBSTEPS if rates else 0):
            runge_kutta(rates, paths, (row + substep / SUBSTEPS) * model["step"], model["step"] / SUBSTEPS)
        for name, equation in equations.items():
            paths[name][-1] = equation((row + 1) * model["step"])
    return paths


def runge_kutta(rates: dict[str, Callable[[float], float]], paths: dict[str, list[float]], t: float, dt: float) -> None:
    start, slopes = [paths[name][-1] for name in rates], list[list[float]]()

    def move(slope: list[float], time: float) -> None:
        for name, value, change in zip(rates, start, slope, strict=True):
            paths[name][-1] = value + time * change

    for share in (0.0, 0.5, 0.5, 1.0):
        if slopes:
            move(slopes[-1], share * dt)
        slopes.append([rate(t + share * dt) for rate in rates.values()])
    move([(a + 2 * b + 2 * c + d) / 6 for a, b, c, d in zip(*slopes, strict=True)], dt)


def compiled(tree: Any, paths: dict[str, list[float]]) -> Callable[[float], float]:
    """The tree as a function of t. Only numbers, positions and the names of FUNCTIONS reach the source."""
    positions = {name: position for position, name in enumerate(paths)}

    def source(node: Any) -> str:
        if not isinstance(node, list):
            return f"({float(node)!r})"
        operation, *operands = node
        if operation == "var":
            name, lag = re.fullmatch(r"(.*?)(?:\(t-(\d+)\))?", operands[0]).groups()  # type: ignore[union-attr]
            return "t" if name == "t" else f"paths[{positions[name]}][{-1 - int(lag or 0)}]"
        parts = [source(operand) for operand in operands]
        if operation == "if":
            return "({2} if {0} <= {1} else {3})".format(*parts)
        if operation in FUNCTIONS:
            return f"{operation}({', '.join(parts)})"
        return "(" + {"add": " + ", "mul": " * "}[operation].join(parts) + ")"

    scope = {**FUNCTIONS, "paths": list(paths.values()), "nan": math.nan, "inf": math.inf}
    return eval(f"lambda t: {source(tree)}", scope)
