import numpy as np
import pandas as pd
import pytest
import sympy
from sklearn.utils.estimator_checks import parametrize_with_checks

from mathmo_tpsr import TPSRRegressor


@parametrize_with_checks([TPSRRegressor(effort=0.02, rollouts=1)])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_a_data_frame_gives_sympy_and_latex_in_its_own_names():
    frame = pd.DataFrame(np.random.default_rng(0).uniform(1, 5, (80, 2)), columns=["I", "load (ohm)"])
    power = frame["I"] ** 2 * frame["load (ohm)"]
    model = TPSRRegressor().fit(frame, power)
    current, load = (sympy.Symbol(name, real=True) for name in frame)
    assert model.sympy() == current**2 * load
    assert model.latex() == r"I^{2}\,\text{load (ohm)}"
    assert model.score(frame, power) == pytest.approx(1)
    assert model.predict(frame, index=0) == pytest.approx(power.mean(), rel=0.1)
