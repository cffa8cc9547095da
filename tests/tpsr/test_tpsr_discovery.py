"""The plain API, as a user meets it."""

import json
import subprocess
import sys
from itertools import pairwise

import numpy as np
import pytest

from mathmo import equations
from mathmo_tpsr import Settings, UndefinedWarning, discover, predict
from mathmo_tpsr.settings import METHODS

X = np.random.default_rng(0).uniform(1, 5, (200, 3))
A, B, C = X.T
NOISE = np.random.default_rng(1).normal(size=200)
BRIEF = Settings(effort=0.1)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_gives_a_tidy_law_in_the_users_names(method):
    found = discover(X, 0.5 * A * B**2 / C, ["mass (kg)", "I", "lambda"], settings=Settings(method))
    assert str(found.best) == "0.5*[mass (kg)]*I^2/lambda"


@pytest.mark.parametrize(
    "law",
    [
        lambda a, b, c: a * b - 0.3 * a**3 + 2 * np.cos(c) - b / c,
        lambda a, b, c: 4 - a * b / (1 + 0.7 * a**2) + c,
        lambda a, b, c: np.sqrt(a**2 + 3 * b * c),
    ],
)
def test_the_default_recovers_laws_that_hold_outside_the_data(law):
    best = discover(X, law(A, B, C), "abc").best
    np.testing.assert_allclose(predict(best.expression, dict(zip("abc", 3 * X.T, strict=True))), law(*3 * X.T), 1e-6)


def test_an_exact_fit_ends_the_search():
    assert discover(X, A * B).fits < 50


def test_the_front_is_ordered_truthful_plain_data_and_repeats_with_its_seed():
    y = A * np.sin(B) + C + 0.2 * NOISE
    found = discover(X, y, "abc", seed=3, settings=BRIEF)
    assert found == discover(X, y, "abc", seed=3, settings=BRIEF)
    assert found.best in found.front
    assert found.front[0].size == 1
    assert all(small.size < large.size and small.r2 < large.r2 for small, large in pairwise(found.front))
    for equation in found.front:
        values = predict(json.loads(json.dumps(equation.expression)), {"a": A, "b": B, "c": C})
        assert 1 - np.mean((values - y) ** 2) / y.var() == pytest.approx(equation.r2, abs=1e-9)


def test_constants_are_rounded_only_as_far_as_the_fit_allows():
    assert discover(A, 1.23456789 * A**2).best.expression[1] == 1.23456789
    assert str(discover(A, 1.23456789 * A**2 + 0.3 * NOISE, settings=BRIEF).best) in ("1.23*x0^2", "1.234*x0^2")


def test_pure_noise_gets_a_constant():
    assert discover(X, NOISE, settings=BRIEF).best.size == 1


@pytest.mark.parametrize(("input_unit", "target_unit"), [(1e-30, 1e25), (1e12, 1e-40), (1e200, 1e-200)])
def test_extreme_units(input_unit, target_unit):
    y = A**2 / B * target_unit
    best = discover(X * input_unit, y, "abc").best
    np.testing.assert_allclose(predict(best.expression, {"a": A * input_unit, "b": B * input_unit}), y, rtol=1e-7)


def test_the_columns_that_matter_are_picked_from_forty():
    wide = np.random.default_rng(2).uniform(1, 5, (300, 40))
    assert str(discover(wide, wide[:, 17] * wide[:, 33] / wide[:, 38]).best) == "x17*x33/x38"


def test_gaps_and_useless_columns_do_not_spoil_a_law():
    inputs, y = np.column_stack([X, np.ones(200), np.full(200, np.nan)]), A * B
    inputs[::7, 0] = y[::11] = np.nan
    found = discover(inputs, y)
    assert (str(found.best), found.rows) == ("x0*x1", np.isfinite(inputs[:, 0] + y).sum())


def test_gaps_are_filled_when_no_row_is_complete():
    inputs = X.copy()
    inputs[np.arange(200), np.arange(200) % 3] = np.nan
    found = discover(inputs, 3 * A, settings=BRIEF)
    assert found.rows == 200
    assert "x0" in equations.variables(found.best.expression)


@pytest.mark.parametrize(("inputs", "target"), [(X, np.full(200, 4.0)), (np.ones((2, 2)), [3, 5]), ([[1, 2]], [4])])
def test_with_nothing_to_explain_the_answer_is_the_mean(inputs, target):
    assert discover(inputs, target).best.expression == 4


@pytest.mark.parametrize("rows", [2, 3, 5])
def test_a_few_rows_get_a_short_equation(rows):
    assert discover(X[:rows], NOISE[:rows], settings=BRIEF).best.size <= 2 * rows


def test_an_equation_says_where_it_is_undefined():
    best = discover(A, np.sqrt(A)).best
    with pytest.warns(UndefinedWarning, match="2 of 3 rows, the first at index 1"):
        values = predict(best.expression, {"x0": [9, -1, np.nan]})
    np.testing.assert_allclose(values, [3, np.nan, np.nan])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((X, A[:5]), "shape"),
        (([["a"]], [1]), "must be numbers"),
        ((X, A, ["a", "a", "b"]), "distinct"),
        (([[1], [np.inf]], [1, 2], ["speed"]), "'speed' has an infinite"),
        ((X, A * np.nan), "no values"),
    ],
)
def test_bad_input_gets_one_clear_error(arguments, message):
    with pytest.raises(ValueError, match=message):
        discover(*arguments)


@pytest.mark.parametrize("choice", [{"method": "best"}, {"effort": -1}, {"top_k": 0}, {"rollouts": 1.5}])
def test_a_bad_setting_is_named(choice):
    with pytest.raises(ValueError, match=next(iter(choice))):
        Settings(**choice)


def test_the_plain_api_loads_no_heavy_library():
    code = (
        "import sys, mathmo_tpsr; print('numba' in sys.modules); mathmo_tpsr.discover([1, 2, 3, 4], [1, 4, 9, 16]);"
        "print(*{'sklearn', 'sympy', 'torch'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["False"]


def test_points_along_trajectories(public_data):
    for path in sorted((public_data / "symbolic" / "strogatz").glob("d_*.txt"))[:6:2]:
        rows = np.loadtxt(path, delimiter=",", skiprows=1)
        assert discover(rows[:, 1:], rows[:, 0]).best.r2 > 0.9999
