"""Equations as plain trees, safe to store as JSON and to read back from anyone.

An expression is a finite number, `["var", name]`, or a list of an operation and its operands, such as
`["mul", 0.5, ["var", "mass (kg)"], ["pow", ["var", "v"], 2]]`. Nothing here parses or executes text, and every public
function raises ValueError on a malformed tree.
"""

import sys
from collections.abc import Callable, Iterator, Mapping
from functools import reduce
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Expression: TypeAlias = float | list[Any]


class Operation(NamedTuple):
    arity: int | None  # None: two or more.
    numpy: str
    sympy: str


OPERATIONS = {
    "add": Operation(None, "add", "Add"),
    "mul": Operation(None, "multiply", "Mul"),
    "max": Operation(None, "maximum", "Max"),
    "min": Operation(None, "minimum", "Min"),
    "pow": Operation(2, "power", "Pow"),
    "abs": Operation(1, "abs", "Abs"),
    **{name: Operation(1, name, name) for name in ("sin", "cos", "tan", "exp", "log", "tanh", "sign")},
    **{f"a{name}": Operation(1, f"arc{name}", f"a{name}") for name in ("sin", "cos", "tan")},
}
MAX_DEPTH = 90  # Python compiles at most 200 nested brackets, and a level of source can take two.

_SUM, _PRODUCT, _POWER, _ATOM = range(4)
_LATEX_ESCAPES = str.maketrans(
    {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}", "\n": " ", "\r": " "}
    | {character: "\\" + character for character in "{}$&#%_"}
)


def validate(expression: object) -> None:
    """Raise ValueError unless `expression` is a well-formed tree."""
    size(expression)


def size(expression: object) -> int:
    """The number of nodes: each number, variable and operation counts once."""
    return sum(1 for _ in _nodes(expression))


def variables(expression: Expression) -> list[str]:
    """The names that the expression reads, in order of first use."""
    return list(dict.fromkeys(node[1] for node in _nodes(expression) if _is(node, "var")))


def renamed(expression: Expression, name_for: Callable[[str], str]) -> Expression:
    """With each variable under another name."""
    return _fold(
        expression, lambda value: value, lambda name: ["var", name_for(name)], lambda *node: [node[0], *node[1]]
    )


def evaluate(expression: Expression, columns: Mapping[str, ArrayLike]) -> NDArray[np.float64]:
    """One value for each row of the named columns; NaN or infinite, without a warning, where it is undefined."""
    used = variables(expression)
    if missing := [name for name in used if name not in columns]:
        raise ValueError(f"The equation needs the column {missing[0]!r}.")
    with np.errstate(all="ignore"):
        values = _fold(expression, float, lambda name: np.asarray(columns[name], dtype=float), _apply_numpy)
    if used:
        return np.array(values, dtype=float)
    return np.full(np.broadcast_shapes(*(np.shape(columns[name]) for name in columns)), values, dtype=float)


def to_text(expression: Expression, digits: int = 6) -> str:
    """Readable text, such as `0.5*[mass (kg)]*v^2`. A name that is not one word is bracketed."""
    validate(expression)
    return _text(expression, digits, _SUM)


def to_source(expression: Expression, table: str = "columns") -> str:
    """A Python expression that needs only `np` and a mapping of float arrays called `table`.

    An expression with no variable gives a scalar.
    """
    validate(expression)
    if not table.isidentifier():
        raise ValueError(f"{table!r} is not a Python name.")
    return _fold(expression, lambda number: repr(float(number)), lambda name: f"{table}[{str(name)!r}]", _apply_source)


def to_sympy(expression: Expression) -> Any:
    """The SymPy expression, over real symbols that carry the names unchanged."""
    import sympy

    def number(value: float) -> Any:
        if abs(value) < 1e6 and value == int(value):
            return sympy.Integer(int(value))
        return sympy.Float(value)

    def apply(name: str, operands: list[Any]) -> Any:
        if name == "pow" and operands[1].is_Float and float(operands[1]) % 1 == 0.5:
            operands[1] = sympy.Rational(int(2 * operands[1]), 2)
        if name == "pow" and operands[0].is_number:
            operands[0] = operands[0].evalf()  # A tower of exact integer powers would never finish.
        return getattr(sympy, OPERATIONS[name].sympy)(*operands)

    validate(expression)
    return _fold(expression, number, lambda name: sympy.Symbol(name, real=True), apply)


def from_sympy(expression: Any) -> Expression:
    """The tree of a SymPy expression. Text is refused, because SymPy would run it as code."""
    import sympy

    if not isinstance(expression, sympy.Expr):
        raise ValueError(f"Expected a SymPy expression, not {type(expression).__name__}.")
    if isinstance(expression, sympy.Symbol):
        return ["var", expression.name]
    if expression.is_number:
        if not expression.is_real or not np.isfinite(float(expression)):
            raise ValueError(f"{expression} is not a finite real number.")
        return float(expression)
    for name, operation in OPERATIONS.items():
        if expression.func is getattr(sympy, operation.sympy):
            return [name, *map(from_sympy, expression.args)]
    raise ValueError(f"Equations have no operation {expression.func.__name__!r}.")


def to_latex(expression: Expression, digits: int = 6) -> str:
    """LaTeX for maths mode. A name longer than one letter is escaped and set as text."""
    import sympy

    symbolic = to_sympy(expression)
    shortened = symbolic.xreplace({number: sympy.Float(number, digits) for number in symbolic.atoms(sympy.Float)})
    names = {symbol: _latex_name(symbol.name) for symbol in symbolic.free_symbols}
    return sympy.latex(shortened, symbol_names=names, mul_symbol=r"\,")


def _latex_name(name: str) -> str:
    if len(name) == 1 and name.isascii() and name.isalpha():
        return name
    return rf"\text{{{latex_text(name)}}}"


def latex_text(text: str) -> str:
    """Escaped, so that LaTeX sets it and does not run it."""
    return text.translate(_LATEX_ESCAPES)


def _is(node: Any, operation: str) -> bool:
    return isinstance(node, list) and node[0] == operation


def _is_negative(node: Any) -> bool:
    return not isinstance(node, list) and node < 0


def _nodes(root: object) -> Iterator[Any]:
    """Every node, parents first, each checked before it is given."""
    pending = [(root, 0)]
    while pending:
        node, depth = pending.pop()
        if depth > MAX_DEPTH:
            raise ValueError(f"The equation is nested more than {MAX_DEPTH} deep.")
        pending += [(operand, depth + 1) for operand in reversed(_checked_operands(node))]
        yield node


def _checked_operands(node: object) -> list[Any]:
    if isinstance(node, int | float) and not isinstance(node, bool):
        if not abs(node) <= sys.float_info.max:
            raise ValueError("The numbers in an equation must be finite.")
        return []
    if not (isinstance(node, list) and node and isinstance(node[0], str)):
        raise ValueError(f"Expected a number or a list that starts with an operation, not this {type(node).__name__}.")
    name, *operands = node
    if name == "var":
        if len(operands) != 1 or not isinstance(operands[0], str):
            raise ValueError("'var' takes one name.")
        return []
    if name not in OPERATIONS:
        raise ValueError(f"Unknown operation {name[:40]!r}: use var, {', '.join(OPERATIONS)}.")
    arity = OPERATIONS[name].arity
    if len(operands) != (arity or max(len(operands), 2)):
        raise ValueError(f"{name!r} takes {arity or 'at least 2'} operands, not {len(operands)}.")
    return operands


def _fold(node: Any, number: Callable[..., Any], variable: Callable[..., Any], apply: Callable[..., Any]) -> Any:
    if not isinstance(node, list):
        return number(node)
    if node[0] == "var":
        return variable(node[1])
    return apply(node[0], [_fold(operand, number, variable, apply) for operand in node[1:]])


def _apply_numpy(name: str, operands: list[Any]) -> Any:
    function = getattr(np, OPERATIONS[name].numpy)
    return function(operands[0]) if len(operands) == 1 else reduce(function, operands)


def _apply_source(name: str, operands: list[str]) -> str:
    if infix := {"add": " + ", "mul": " * "}.get(name):
        return f"({infix.join(operands)})"
    function = f"np.{OPERATIONS[name].numpy}"
    if OPERATIONS[name].arity is None:
        return f"{function}.reduce(np.broadcast_arrays({', '.join(operands)}))"
    return f"{function}({', '.join(operands)})"


def _text(node: Any, digits: int, context: int) -> str:
    """Text of a node, bracketed if it binds less tightly than its context needs."""
    if not isinstance(node, list):
        text, binding = f"{node:.{digits}g}", _ATOM
    elif node[0] == "var":
        text, binding = node[1] if node[1].isidentifier() else f"[{node[1]}]", _ATOM
    elif node[0] == "add":
        first, *rest = (_text(term, digits, _SUM) for term in node[1:])
        text, binding = first + "".join(f" - {t[1:]}" if t[0] == "-" else f" + {t}" for t in rest), _SUM
    elif node[0] == "mul" or _is_divisor(node):
        text, binding = _product_text(node[1:] if node[0] == "mul" else [node], digits), _PRODUCT
    elif node[0] == "pow" and node[2] == 0.5:
        text, binding = f"sqrt({_text(node[1], digits, _SUM)})", _ATOM
    elif node[0] == "pow":
        text, binding = f"{_text(node[1], digits, _ATOM)}^{_text(node[2], digits, _ATOM)}", _POWER
    else:
        text, binding = f"{node[0]}({', '.join(_text(operand, digits, _SUM) for operand in node[1:])})", _ATOM
    return f"({text})" if binding < context or (text[0] == "-" and context > _SUM) else text


def _is_divisor(node: Any) -> bool:
    return _is(node, "pow") and _is_negative(node[2])


def _product_text(factors: list[Any], digits: int) -> str:
    sign = ""
    if _is_negative(factors[0]):
        sign, factors = "-", [-factors[0], *factors[1:]]
    above = [factor for factor in factors if factor != 1 and not _is_divisor(factor)]
    below = [base if power == -1 else ["pow", base, -power] for _, base, power in filter(_is_divisor, factors)]
    text = sign + ("*".join(_text(factor, digits, _PRODUCT) for factor in above) or "1")
    if not below:
        return text
    return f"{text}/{_text(below[0] if len(below) == 1 else ['mul', *below], digits, _POWER)}"
