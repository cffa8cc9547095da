import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from mathmo import Objective, pareto

grids = arrays(
    float, st.tuples(st.integers(1, 8), st.integers(1, 3)), elements=st.integers(0, 10).map(lambda n: n / 10)
)


@given(grids)
def test_non_dominated_matches_the_definition(points):
    expected = [not any((other <= point).all() and (other < point).any() for other in points) for point in points]
    assert pareto.non_dominated(points).tolist() == expected


@given(grids)
def test_hypervolume_counts_the_dominated_cells(points):
    centres = np.array(list(itertools.product(np.arange(11) / 10 + 0.05, repeat=points.shape[1])))
    covered = (points[None] < centres[:, None]).all(axis=2).any(axis=1).sum()
    assert pareto.hypervolume(points) == pytest.approx(covered / 10 ** points.shape[1])


@given(grids)
def test_an_improvement_is_the_change_in_hypervolume(points):
    change = pareto.hypervolume(points) - pareto.hypervolume(points[1:])
    assert pareto.improvements(points[:1], points[1:])[0] == pytest.approx(change)


@pytest.mark.parametrize("direction", ["min", "max"])
@pytest.mark.parametrize("scale", ["linear", "log", "gap"])
def test_the_unit_scale_runs_from_best_to_worst_and_back(direction, scale):
    scores = [{"a": value} for value in (2.0, 3.0, 4.0)][:: 1 if direction == "min" else -1]
    mapping = pareto.Scale([Objective("a", direction, scale=scale)], scores)
    best, middle, worst = mapping.to_unit(scores)
    assert best == 0 < middle < worst == pytest.approx(1)
    assert mapping.from_unit(middle) == pytest.approx({"a": 3.0})


def test_a_wild_trial_does_not_squash_the_scale():
    scores = [{"a": float(value)} for value in range(1, 10)]
    scale = pareto.Scale([Objective("a", "min")], [*scores, {"a": 1e9}])
    assert scale.to_unit([{"a": 5.0}, {"a": 1e9}]).ravel().tolist() == [0.5, 1.0]
