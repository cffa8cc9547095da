"""What a model says and what it looks like, as plain data. Kinds make these, and runs keep them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from mathmo import equations


@dataclass(frozen=True)
class Equation:
    """`left` is a label such as "d(hare)/dt", and `right` a tree of `mathmo.equations`."""

    left: str
    right: Any

    def __post_init__(self) -> None:
        equations.validate(self.right)

    def __str__(self) -> str:
        return f"{self.left} = {equations.to_text(self.right, digits=4)}"

    def sympy(self) -> Any:
        from sympy import Eq, Symbol

        return Eq(Symbol(self.left), equations.to_sympy(self.right), evaluate=False)

    def latex(self) -> str:
        return f"{equations.to_latex(['var', self.left])} = {equations.to_latex(self.right, digits=4)}"


@dataclass(frozen=True)
class Structure:
    """A fitted model as a reader meets it, in the user's column names."""

    equations: list[Equation] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    """What is no equation: rules, points, or what a parameter means. One statement a line."""
    parameters: int = 0
    """How many numbers were fitted."""
    complete: bool = True
    """False for a black box, whose equations and lines do not say all that it does."""
    code: str = ""
    """Standalone source to export in place of the program, where the fitted model is simpler than its fitting."""

    @property
    def text(self) -> list[str]:
        return [*map(str, self.equations), *self.lines]


@dataclass(frozen=True)
class Layer:
    """Part of a picture. A band runs from `y` up to `to`, and bars run from `x` across to `to`, on the row `y`."""

    style: Literal["line", "dashes", "points", "band", "bars"]
    x: Any
    y: Any
    name: str = ""
    to: Any = ()


@dataclass(frozen=True)
class Picture:
    """Values are numbers or text, with dates in ISO form. Reports are forwarded, so leave out private rows."""

    title: str
    layers: Sequence[Layer]
    x_label: str = ""
    y_label: str = ""
    square: bool = False
    """Whether both axes have the same scale."""
