import numpy as np
import pytest

from mathmo.equations import to_text
from mathmo_tpsr import Settings, discover
from mathmo_tpsr.columns import prepare
from mathmo_tpsr.fitting import THOROUGH, Data, Formula
from mathmo_tpsr.noise import row_weights
from mathmo_tpsr.polish import Polisher
from mathmo_tpsr.tokens import parse

X = np.random.default_rng(0).uniform(1, 5, (200, 2))
NOISE = np.random.default_rng(1).normal(size=200)
LAW = X[:, 0] ** 2 / X[:, 1]


@pytest.mark.parametrize("seed", range(5))
def test_a_weighted_fit_is_weighted_least_squares(seed):
    weights = np.random.default_rng(seed).uniform(0.01, 1, 200)
    data, design = Data(X, LAW, weights=weights), np.column_stack([X, np.ones(200)])
    (first, second, offset), (squares,), *_ = np.linalg.lstsq(design * weights[:, None], LAW * weights)
    error, formula = data.fit(Formula.of(*parse("add x0 x1")), THOROUGH)
    assert error * data.variation == pytest.approx(squares)
    assert formula.constants[0] == pytest.approx(second / first, rel=1e-3)
    assert data.scale_and_offset(data.subtree_values(formula)[0]) == pytest.approx((first, offset), abs=0.01)


def test_rows_are_weighted_only_where_noise_grows_with_the_value():
    assert (row_weights(LAW + NOISE, LAW) == 1).all()
    assert np.corrcoef(1 / row_weights(LAW * (1 + 0.05 * NOISE), LAW), LAW)[0, 1] > 0.99


@pytest.mark.parametrize(("noise", "expected"), [(0.5, True), (0.001, False)])
def test_an_exponent_becomes_whole_only_within_the_noise(noise, expected):
    polisher = Polisher(prepare(X, 3 * X[:, 0] ** 2.003 + noise * NOISE, ["a", "b"], np.random.default_rng(0)))
    snapped = polisher.snapped(polisher.score(["mul", 3.0, ["pow", ["var", "a"], 2.003]]))
    assert to_text(snapped.expression).endswith("a^2") == expected


def test_the_recommendation_keeps_within_a_size():
    assert discover(X, LAW, settings=Settings(effort=0.1, largest=5)).best.size <= 5


def test_snapping_an_exponent_moves_a_scale_in_huge_units():
    polisher = Polisher(prepare(X * 1e20, 3 * X[:, 0] ** 2 + NOISE, ["a", "b"], np.random.default_rng(0)))
    near = polisher.score(["mul", 3 * 1e20**-1.99, ["pow", ["var", "a"], 1.99]])
    assert to_text(polisher.snapped(near).expression, digits=2) == "3e-40*a^2"
