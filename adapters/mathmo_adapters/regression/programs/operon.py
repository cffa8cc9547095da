"""Genetic programming with Operon."""

import ast
from collections.abc import Iterator
from typing import Any

import numpy as np
from pyoperon.sklearn import SymbolicRegressor

from mathmo_tpsr.columns import Table

from .equation import predict  # noqa: F401
from .polishing import best_of, prepared

POPULATION, EVOLUTION_ROWS = 250, 1000


def parsed(node: Any, leaves: list[Any]) -> Any:
    """The tree of Operon's infix text."""
    if isinstance(node, ast.Constant):
        return float(node.value)
    if isinstance(node, ast.Name):
        return leaves[int(node.id[1:]) - 1]
    if isinstance(node, ast.UnaryOp):
        return ["mul", -1.0, parsed(node.operand, leaves)]
    if isinstance(node, ast.Call):
        operand = parsed(node.args[0], leaves)
        return ["pow", operand, 0.5] if node.func.id == "sqrt" else [node.func.id, operand]  # type: ignore[attr-defined]
    left, right = parsed(node.left, leaves), parsed(node.right, leaves)
    return {
        ast.Add: ["add", left, right],
        ast.Sub: ["add", left, ["mul", -1.0, right]],
        ast.Mult: ["mul", left, right],
        ast.Div: ["mul", left, ["pow", right, -1.0]],
        ast.Pow: ["pow", left, right],
    }[type(node.op)]


def evolved(table: Table, size: int, functions: bool, generations: int, seed: int) -> Iterator[Any]:
    model = SymbolicRegressor(
        allowed_symbols="add,sub,mul,div,constant,variable,square" + ",sqrt,exp,log,sin,cos,tanh" * functions,
        objectives=["r2", "length"],
        optimizer_iterations=5,
        population_size=POPULATION,
        generations=generations,
        max_evaluations=10**9,
        max_length=max(3, size // 2),  # its variables carry their own weights
        initialization_max_length=min(10, max(3, size // 2)),
        random_state=seed,
    ).fit(table.inputs[:EVOLUTION_ROWS], table.target[:EVOLUTION_ROWS])
    for member in model.pareto_front_:
        text = model.get_model_string(member["tree"], 30).replace("^", "**")
        if "nan" not in text and "inf" not in text:
            yield parsed(ast.parse(text, mode="eval").body, table.leaves)


def fit(
    features: np.ndarray,
    target: np.ndarray,
    *,
    size: int = 50,
    functions: bool = True,
    generations: int = 30,
    seed: int = 0,
) -> Any:
    table = prepared(features, target)
    return best_of(evolved(table, size, functions, generations, seed), table, size)
