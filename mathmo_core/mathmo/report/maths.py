"""Equations as MathML, which browsers typeset by themselves."""

from typing import Any

import sympy
from markupsafe import Markup, escape
from sympy.printing.mathml import MathMLPresentationPrinter

from mathmo import equations
from mathmo.structure import Equation

MOST_NODES = 150


class Printer(MathMLPresentationPrinter):
    def _print_Symbol(self, symbol: Any, style: str = "plain") -> Any:
        """SymPy would write a name raw, and read subscripts and Greek letters into it."""
        element = self.dom.createElement("mi")
        element.appendChild(self.dom.createTextNode(str(escape(symbol.name))))
        return element

    def _print_Float(self, value: Any) -> Any:
        return super()._print_Float(sympy.Float(value, 4))


def typeset(equation: Equation) -> Markup:
    """Sums break between their terms, so that a long equation fits a phone."""
    if equations.size(equation.right) > MOST_NODES:
        return Markup("<code>{}</code>").format(str(equation))
    terms = equations.to_sympy(equation.right).as_ordered_terms()
    parts = [Markup("<math><mi>{}</mi><mo>=</mo></math>").format(equation.left)]
    for place, term in enumerate(terms):
        negative = term.could_extract_minus_sign()
        sign = f'<mo form="infix">{"&minus;" if negative else "+"}</mo>' if negative or place else ""
        parts.append(Markup(f'<math displaystyle="true">{sign}{Printer().doprint(-term if negative else term)}</math>'))
    return Markup("<wbr>").join(parts)
