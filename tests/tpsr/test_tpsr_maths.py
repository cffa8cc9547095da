"""Properties of the kernels, the algebra and the generator, on the generator's own random formulas."""

from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mathmo import equations
from mathmo_tpsr import kernels, tokens
from mathmo_tpsr.algebra import simplify, to_expression
from mathmo_tpsr.edits import mutate, prunings
from mathmo_tpsr.features import describe
from mathmo_tpsr.fitting import FINAL, THOROUGH, WARM, Data, Formula
from mathmo_tpsr.growth import insertions
from mathmo_tpsr.terms import simple_terms, sparse_sums, subtrees, variables_of
from mathmo_tpsr.train.canonical import canonical
from mathmo_tpsr.train.generator import draw_example

examples = st.integers(0, 10**6).map(lambda seed: draw_example(np.random.default_rng(seed), rows=100))
X = np.random.default_rng(0).uniform(1, 4, (120, 3))


def formula_of(text):
    return Formula.of(*tokens.parse(text))


def is_complete(skeleton):
    lacking = [tokens.open_operands(skeleton[:length]) for length in range(len(skeleton) + 1)]
    return lacking[-1] == 0 and min(lacking[:-1]) > 0


@given(st.floats(-1000, 1000))
def test_the_series_matches_the_sine(angle):
    assert kernels.sine(angle) == pytest.approx(np.sin(angle), abs=1e-12)


@given(examples)
def test_kernel_tree_and_simplified_tree_agree(example):
    values = Data(example.inputs, example.clean).subtree_values(example.formula)
    columns = {f"x{index}": column for index, column in enumerate(example.inputs.T)}
    tree = to_expression(example.formula, values, [["var", name] for name in columns])
    for form in tree, simplify(tree):
        np.testing.assert_allclose(equations.evaluate(form, columns), values[0], atol=1e-7 * np.abs(values[0]).max())
    assert equations.size(simplify(tree)) <= equations.size(tree)


@given(examples)
def test_the_jacobian_matches_finite_differences(example):
    data, (skeleton, constants) = Data(example.inputs, example.clean), example.formula
    values = data.subtree_values(example.formula)
    _, jacobian = data.derivatives(example.formula, values)
    free = [at for at, token in enumerate(skeleton) if tokens.HAS_CONSTANT[token]]
    for at, slope in zip(free, jacobian, strict=True):
        step = 1e-6 * constants[at] * (np.arange(len(skeleton)) == at)
        above, below = (data.subtree_values(Formula(skeleton, constants + s))[0] for s in (step, -step))
        assert np.isclose((above - below) / 2, slope * step[at], rtol=1e-3, atol=1e-12 * values[0].std()).mean() > 0.9


@given(examples)
def test_the_true_constants_fit_exactly_and_a_descent_never_loses(example):
    assert Data(example.inputs, example.clean).fit(example.formula, WARM).error < 1e-18
    data = Data(example.inputs, example.target + np.cos(np.arange(100)) * example.clean.std())
    start = data.fit(example.formula, WARM._replace(steps=0))
    assert data.fit(example.formula, FINAL).error <= start.error


def test_constants_are_found_from_random_starts():
    data = Data(X, 3 * np.sin(2.7 * X[:, 0]) / (1 + 0.4 * X[:, 1]) - 5)
    error, fitted = data.fit(formula_of("mul sin x0 ^-1 add 1 x1"), THOROUGH)
    assert error < 1e-20
    assert (abs(fitted.constants[1]), fitted.constants[4]) == pytest.approx((2.7, 0.4))
    assert data.scale_and_offset(data.subtree_values(fitted)[0])[1] == pytest.approx(-5)


@pytest.mark.parametrize("text", ["1", "^-1 x0", "mul x1 ^-1 x1"])
def test_an_undefined_or_constant_skeleton_has_infinite_error(text):
    inputs = np.vstack([X, [0, 1, 1]])
    assert Data(inputs, inputs[:, 2]).fit(formula_of(text), THOROUGH).error == np.inf


@given(examples)
def test_every_edit_is_a_whole_formula(example):
    formula, variables = example.formula, variables_of(Data(example.inputs, example.clean))
    mutants = [mutate(formula, variables, subtrees(formula), Random(seed)) for seed in range(20)]
    for edited in [*mutants, *prunings(formula)]:
        assert is_complete(edited.skeleton)
        assert len(edited.constants) == len(edited.skeleton)


def test_growth_finds_a_term_missing_inside_a_function():
    data = Data(X, np.exp(0.5 * X[:, 0] + 0.1 * X[:, 1] * X[:, 2]))
    parent = data.fit(formula_of("exp x0"), THOROUGH).formula
    with np.errstate(all="ignore"):
        grown = insertions(parent, data, simple_terms(data), 6, np.random.default_rng(0))
    assert min(data.fit(formula, FINAL).error for formula in grown) < 1e-20


def test_sparse_sums_stop_at_the_true_terms():
    data = Data(X, 2 * X[:, 0] * X[:, 1] - 3 * np.sin(X[:, 2]) + 7)
    *_, last = sparse_sums(simple_terms(data), data.target, 8)
    assert canonical(last.skeleton) == tokens.parse("add mul x0 x1 sin x2")


@given(examples, st.floats(1e-3, 1e3))
def test_features_ignore_units(example, unit):
    plain, rescaled = describe(example.inputs, example.target), describe(example.inputs * unit, example.target / unit)
    for first, second in zip(plain, rescaled, strict=True):
        assert np.isclose(first, second, atol=0.02).mean() > 0.99


@given(examples)
def test_generated_skeletons_are_canonical_and_decodable(example):
    skeleton, count = example.formula.skeleton, example.inputs.shape[1]
    assert is_complete(skeleton)
    assert canonical(skeleton) == skeleton
    assert all(tokens.legal_tokens(skeleton[:at], count)[token] for at, token in enumerate(skeleton))
    assert np.isfinite(example.target).all()


def test_canonical_order_is_that_of_the_shipped_weights():
    assert canonical(tokens.parse("mul mul sin x0 x2 ^2 x1")) == tokens.parse("mul ^2 x1 mul x2 sin x0")
    assert canonical(tokens.parse("add add x1 1 cos x0")) == tokens.parse("add 1 add cos x0 x1")


def test_the_generator_is_wide():
    rng = np.random.default_rng(0)
    drawn = [draw_example(rng) for _ in range(400)]
    skeletons = [example.formula.skeleton for example in drawn]
    shares = {
        "repeats": [skeleton.count(tokens.FIRST_VARIABLE) > 1 for skeleton in skeletons],
        "waves": [skeleton.count(tokens.SIN) + skeleton.count(tokens.COS) > 1 for skeleton in skeletons],
        "both signs": [example.inputs.min() < 0 for example in drawn],
        "noise": [(example.clean != example.target).any() for example in drawn],
    }
    assert {name for name, flags in shares.items() if not 0.08 < np.mean(flags) < 0.7} == set()
    assert {example.inputs.shape[1] for example in drawn} == set(range(1, 11))
