import json
import subprocess
import sys

import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

from mathmo import equations

MASS, X = ["var", "mass (kg)"], ["var", "x"]
NAMES = ["x", "I", "lambda", "mass (kg)", 'it\'s "odd"\n\\', "np"]
COLUMNS = dict(zip(NAMES, np.random.default_rng(0).uniform(0.2, 0.9, (len(NAMES), 7)), strict=True))
leaves = st.sampled_from([-2, -0.5, 1, 1.25, 3.0]) | st.sampled_from(NAMES).map(lambda name: ["var", name])


def trees(names):
    def branches(children):
        def branch(name):
            arity = equations.OPERATIONS[name].arity
            return st.lists(children, min_size=arity or 2, max_size=arity or 3).map(lambda rest: [name, *rest])

        return st.sampled_from(names).flatmap(branch)

    return st.recursive(leaves, branches, max_leaves=6)


@given(trees(list(equations.OPERATIONS)))
def test_source_and_json_give_the_values_of_the_tree(tree):
    source = equations.to_source(json.loads(json.dumps(tree)), "table")
    with np.errstate(all="ignore"):
        values = eval(source, {"np": np, "table": COLUMNS, "__builtins__": {}})
    np.testing.assert_allclose(np.broadcast_to(values, 7), equations.evaluate(tree, COLUMNS), rtol=1e-12)


@given(trees(["add", "mul", "sin", "cos", "tanh", "atan", "abs", "max"]))
def test_a_round_trip_through_sympy_keeps_the_values(tree):
    back = equations.from_sympy(equations.to_sympy(tree))
    np.testing.assert_allclose(equations.evaluate(back, COLUMNS), equations.evaluate(tree, COLUMNS), atol=1e-9)


@pytest.mark.parametrize(
    ("tree", "text"),
    [
        (["mul", 0.5, MASS, ["pow", X, 2]], "0.5*[mass (kg)]*x^2"),
        (["add", X, ["mul", -1, ["sin", X]], -3], "x - sin(x) - 3"),
        (["mul", -1, ["add", X, 1]], "-(x + 1)"),
        (["mul", -2, ["pow", X, -2], ["pow", ["add", X, 1], -1]], "-2/(x^2*(x + 1))"),
        (["pow", ["add", X, 1], -0.5], "1/sqrt(x + 1)"),
        (["pow", -2, ["mul", 2, X]], "(-2)^(2*x)"),
        (["pow", ["pow", X, 2], 3], "(x^2)^3"),
        (["mul", X, -2], "x*(-2)"),
        (["max", 0, X], "max(0, x)"),
    ],
)
def test_text_has_the_brackets_it_needs_and_no_more(tree, text):
    assert equations.to_text(tree) == text


def test_size_and_variables():
    tree = ["add", ["mul", 2, X], MASS, X]
    assert (equations.size(tree), equations.variables(tree)) == (6, ["x", "mass (kg)"])


def test_a_number_fills_every_row_and_an_undefined_value_is_nan():
    assert equations.evaluate(2, {"x": [5, 6]}).tolist() == [2, 2]
    assert np.isnan(equations.evaluate(["pow", X, 0.5], {"x": [-1, 4]})).tolist() == [True, False]


def test_a_missing_column_is_named():
    with pytest.raises(ValueError, match=r"mass \(kg\)"):
        equations.evaluate(MASS, {"x": [1]})


def test_names_that_sympy_reserves_stay_symbols():
    symbolic = equations.to_sympy(["mul", ["var", "I"], ["var", "I"], ["pow", ["var", "lambda"], 0.5]])
    current, wavelength = (sympy.Symbol(name, real=True) for name in ("I", "lambda"))
    assert symbolic == current**2 * sympy.sqrt(wavelength)


@pytest.mark.parametrize("foreign", ["x + 1", sympy.I, sympy.oo, sympy.gamma(sympy.Symbol("x"))])
def test_from_sympy_refuses_what_a_tree_cannot_hold(foreign):
    with pytest.raises(ValueError):
        equations.from_sympy(foreign)


def test_latex_keeps_names_as_text():
    latex = equations.to_latex(["mul", 0.123456789, ["pow", X, 2], ["var", r"50% of a_b \x{}"]], digits=3)
    assert latex == r"0.123\,\text{50\% of a\_b \textbackslash{}x\{\}}\,x^{2}"


def too_deep():
    tree = X
    for _ in range(2000):
        tree = ["sin", tree]
    return tree


@pytest.mark.parametrize(
    "tree",
    [
        *("x", None, True, float("nan"), 10**400, [], [1, 2], [["add"], 1], ("sin", 1), {"add": 1}),
        *(["var"], ["var", 1], ["sin"], ["sin", 1, 2], ["add", 1], ["pow", 1], ["open", 1], ["sin", "x"], too_deep()),
    ],
    ids=lambda tree: type(tree).__name__,
)
def test_every_function_refuses_a_malformed_tree(tree):
    readers = ["validate", "size", "variables", "to_text", "to_source", "to_sympy", "to_latex"]
    for read in [*(getattr(equations, name) for name in readers), lambda tree: equations.evaluate(tree, COLUMNS)]:
        with pytest.raises(ValueError):
            read(tree)


def test_importing_loads_nothing_heavy():
    code = "import sys, mathmo.equations; print(*{'sympy', 'numba', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
