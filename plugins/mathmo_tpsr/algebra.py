"""From fitted formulas to simplified equation trees."""

import math
from collections.abc import Sequence

import numpy as np

from mathmo.equations import Expression, evaluate, size
from mathmo_tpsr.fitting import Formula
from mathmo_tpsr.tokens import (
    ABS,
    ADD,
    FIRST_POWER,
    FIRST_VARIABLE,
    FIXED_EXPONENTS,
    FREE_POWER,
    LOG,
    MUL,
    NAMES,
    ONE,
    Array,
    subtree_ends,
)


def to_expression(formula: Formula, values: Array, leaves: Sequence[Expression]) -> Expression:
    """A formula's tree, given its subtrees' values. It takes a magnitude only where the data need one."""
    ends = subtree_ends(formula.skeleton)

    def magnitude(at: int) -> Expression:
        if values[at].min() >= 0:
            return build(at)
        return ["mul", -1.0, build(at)] if values[at].max() <= 0 else ["abs", build(at)]

    def build(at: int) -> Expression:
        token, constant = formula.skeleton[at], formula.constants[at]
        if token == ADD:
            return ["add", build(at + 1), ["mul", constant, build(ends[at + 1])]]
        if token == MUL:
            return ["mul", build(at + 1), build(ends[at + 1])]
        if token < FIRST_POWER:
            return 1.0 if token == ONE else leaves[token - FIRST_VARIABLE]
        if token <= FREE_POWER:
            exponent = constant if token == FREE_POWER else FIXED_EXPONENTS[token - FIRST_POWER]
            return ["pow", magnitude(at + 1) if exponent % 1 or token == FREE_POWER else build(at + 1), exponent]
        if token == LOG:
            return ["log", ["mul", abs(constant), magnitude(at + 1)]]
        return magnitude(at + 1) if token == ABS else [NAMES[token], ["mul", constant, build(at + 1)]]

    return build(0)


def simplify(expression: Expression) -> Expression:
    """Fold numbers, and collect like terms and like factors. Raises ArithmeticError if a number overflows."""
    if not isinstance(expression, list) or expression[0] == "var":
        return expression
    name, operands = expression[0], [simplify(operand) for operand in expression[1:]]
    if not any(isinstance(operand, list) for operand in operands):
        return _finite(float(evaluate([name, *operands], {})))
    if name == "add":
        return _sum(operands)
    if name == "mul":
        return _product(operands)
    if name == "pow" and not isinstance(operands[1], list):
        return _power(operands[0], operands[1])
    if name in ("cos", "abs", "sin", "tan", "tanh", "asin", "atan") and _split(operands[0])[0] < 0:
        mirrored: Expression = [name, _product([-1.0, operands[0]])]
        return mirrored if name in ("cos", "abs") else ["mul", -1.0, mirrored]
    return [name, *operands]


def _finite(number: float) -> float:
    if not math.isfinite(number):
        raise OverflowError("A constant is out of range.")
    return number


def _operands(expression: Expression, name: str) -> list[Expression]:
    return expression[1:] if isinstance(expression, list) and expression[0] == name else [expression]


def _join(name: str, operands: list[Expression], empty: float) -> Expression:
    return [name, *operands] if len(operands) > 1 else operands[0] if operands else empty


def _split(term: Expression) -> tuple[float, list[Expression]]:
    """A simplified term's coefficient and its other factors."""
    first, *rest = _operands(term, "mul")
    return (1.0, [first, *rest]) if isinstance(first, list) else (first, rest)


def _scaled(coefficient: float, factors: list[Expression]) -> Expression:
    return _join("mul", factors if coefficient == 1 else [_finite(coefficient), *factors], 1.0)


def _sum(operands: list[Expression]) -> Expression:
    like: dict[str, tuple[float, list[Expression]]] = {}
    for term in (term for operand in operands for term in _spread_out(operand)):
        coefficient, factors = _split(term)
        like[repr(factors)] = coefficient + like.get(repr(factors), (0.0, []))[0], factors
    terms = sorted(like.values(), key=lambda term: (term[0] < 0, not term[1]))
    return _join("add", [_scaled(*term) for term in terms if term[0]], 0.0)


def _spread_out(term: Expression) -> list[Expression]:
    """The terms of a sum, or of a multiple of one unless that would be longer."""
    coefficient, factors = _split(term)
    inner = _operands(factors[0], "add") if len(factors) == 1 else []
    if len(inner) < 2:
        return [term]
    spread = [_scaled(coefficient * own, rest) for own, rest in map(_split, inner)]
    return spread if sum(map(size, spread)) <= size(term) else [term]


def _product(operands: list[Expression]) -> Expression:
    coefficient = 1.0
    like: dict[str, tuple[Expression, float]] = {}
    for number, factors in map(_split, operands):
        coefficient *= number
        for factor in factors:
            base, exponent = _base_and_exponent(factor)
            like[repr(base)] = base, exponent + like.get(repr(base), (base, 0.0))[1]
    powers = [pair for _, pair in sorted(like.items(), key=lambda item: (item[1][1] < 0, item[0][:6] != "['var'"))]
    factors = [base if exponent == 1 else ["pow", base, exponent] for base, exponent in powers if exponent]
    return _join("add", _spread_out(_scaled(coefficient, factors)), 0.0) if coefficient else 0.0


def _base_and_exponent(factor: Expression) -> tuple[Expression, float]:
    if isinstance(factor, list) and factor[0] == "pow" and not isinstance(factor[2], list):
        return factor[1], factor[2]
    return factor, 1.0


def _power(base: Expression, exponent: float) -> Expression:
    if exponent in (0, 1):
        return base if exponent else 1.0
    coefficient, factors = _split(base)
    whole = exponent % 1 == 0
    if coefficient != 1 and (whole or coefficient > 0):
        return _product([float(np.float64(coefficient) ** exponent), _power(_join("mul", factors, 1.0), exponent)])
    plain: Expression = ["pow", base, exponent]
    if not whole:  # (a*b)^p is not a^p*b^p when both are negative.
        return plain
    distributed = _product([["pow", inner, own * exponent] for inner, own in map(_base_and_exponent, factors)])
    return distributed if size(distributed) <= size(plain) else plain
