import importlib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.integrate import solve_ivp
from scipy.signal import lfilter
from statsmodels.tsa.holtwinters import ExponentialSmoothing

import mathmo
from mathmo import Infeasible, Outcome, equations
from mathmo_adapters.forecast.families import families
from mathmo_adapters.forecast.problem import KIND
from mathmo_adapters.forecast.programs import arima, autoregression, compartments, populations, smoothing, threshold
from mathmo_adapters.forecast.programs.simulation import predict


def noisy(rates, start, times):
    paths = solve_ivp(lambda _, state: rates(*state), times[[0, -1]], start, t_eval=times, rtol=1e-9).y.T
    return paths * np.random.default_rng(1).normal(1, 0.05, paths.shape)


def terms(model):
    """The coefficient of each product of series in each rate."""
    expanded = {name: equations.to_sympy(tree).expand().as_coefficients_dict() for name, tree in model["rates"].items()}
    return {(name, str(term)): float(number) for name in expanded for term, number in expanded[name].items()}


def test_lotka_volterra_rates_are_recovered_in_the_units_of_time():
    history = noisy(lambda y, x: [0.02 * x * y - 0.8 * y, 1.1 * x - 0.1 * x * y], [5, 30], np.arange(120) / 4)
    truth = {("{0}", "{0}"): -0.8, ("{0}", "{0}*{1}"): 0.02, ("{1}", "{1}"): 1.1, ("{1}", "{0}*{1}"): -0.1}
    assert terms(populations.fit(history, [], 5, 0.25)) == pytest.approx(truth, rel=0.1)


@pytest.mark.parametrize(("roles", "columns"), [("S,E,I,R", [0, 1, 2, 3]), ("E,I", [1, 2])])
def test_seir_rates_are_recovered(roles, columns):
    def rates(s, e, i, r):
        return [-4e-5 * s * i, 4e-5 * s * i - 0.25 * e, 0.25 * e - 0.125 * i, 0.125 * i]

    history = noisy(rates, [9980, 10, 10, 0], np.arange(130.0))[:, columns]
    found = sorted(terms(compartments.fit(history, [], 7, 1.0, roles=roles, exposed=True, window=21)).values())
    assert found[:3] == pytest.approx([-0.25, -0.125, -4e-5], rel=0.1)


@settings(max_examples=15)
@given(st.floats(0.3, 0.9), st.floats(0.1, 0.7), st.integers(0, 99))
def test_arima_forecasts_as_the_true_process_would(ar, ma, seed):
    shocks = np.random.default_rng(seed).normal(size=3000)
    series = lfilter([1, ma], [1, -ar], shocks)
    model = arima.fit(series[:, None], [], 3, 1.0, order="1,1", differences=0, window=3000)
    np.testing.assert_allclose(
        predict(model, 3)[:, 0], (ar * series[-1] + ma * shocks[-1]) * ar ** np.arange(3), atol=0.3
    )


def test_smoothing_equations_forecast_as_statsmodels_does(monkeypatch):
    fits, fit = [], ExponentialSmoothing.fit
    monkeypatch.setattr(ExponentialSmoothing, "fit", lambda *a, **k: fits.append(fit(*a, **k)) or fits[-1])
    series = np.tile([3, -1, 0, -2], 15) + np.random.default_rng(0).normal(0.3, 0.5, 60).cumsum()
    forecast = predict(smoothing.fit(series[:, None], [4.0], 3, 1.0), 3)[:, 0]
    np.testing.assert_allclose(forecast, fits[0].forecast(3) * np.diff(series).std())


@pytest.mark.parametrize("seasonality", ["lags", "waves"])
def test_a_running_total_of_seasonal_growth_goes_on(seasonality):
    total = (1.02 ** np.arange(98) * np.tile([5, 6, 9, 8, 7, 3, 2], 14)).cumsum()[:, None]
    model = autoregression.fit(total[:-7], [7.0], 7, 1.0, lags=1, transform="log", seasonality=seasonality)
    np.testing.assert_allclose(predict(model, 7), total[-7:], rtol=1e-4)


def test_a_threshold_rule_follows_a_sawtooth():
    series = np.arange(64.0)[:, None] % 5
    np.testing.assert_allclose(predict(threshold.fit(series[:-6], [], 6, 1.0, lags=0), 6), series[-6:], atol=1e-9)


def awkward(rows):
    rng, time = np.random.default_rng(0), np.arange(rows)
    return pd.DataFrame(
        {"day": time, "cases": rng.poisson(3 + 2 * np.sin(time)), "change": 1e9 * rng.normal(size=rows)}
    )


@pytest.mark.parametrize(
    "table", [awkward(60).drop(columns="change"), awkward(60), awkward(14), awkward(40).assign(cases=0, change=2)]
)
def test_every_first_try_gives_a_forecast_and_readable_equations(table):
    problem = mathmo.load_problem("forecast", table, horizon=2)
    instance, name = problem.search[0], problem.context["names"][0]
    for family in families(problem):
        for start in family.starts if family.name not in ("combination", "symbolic") else ():
            model = importlib.import_module(family.module).fit(*instance.inputs.values(), **{**family.fixed, **start})
            assert predict(model, 2).shape == (2, len(problem.context["names"]))
            text = "\n".join(KIND.describe(Outcome([instance], [], [model])).text)
            assert name in text
            assert "{" not in text


@pytest.mark.parametrize("output", [np.full((5, 2), np.nan), np.full((5, 2), 1e6), np.ones((4, 2)), np.ones(10)])
def test_a_diverging_or_misshapen_forecast_fails(output):
    with pytest.raises(Infeasible):
        KIND.check(mathmo.load_problem("ecology").search[0], output)


def naive_scores(table, searched=False):
    problem, scores = mathmo.load_problem("forecast", table, horizon=3), None
    for instances in [problem.search, problem.test][: 1 + searched]:
        outputs = [each.inputs["history"][[-1] * 3] for each in instances]
        scores = KIND.score(Outcome(instances, outputs, [], scores))
    return scores


def walks(seed):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(200, 2)).cumsum(axis=0), columns=["a", "b"])


@settings(max_examples=5)
@given(st.floats(1e-6, 1e6))
def test_the_units_of_a_series_change_its_own_error_and_not_the_score(unit):
    plain, scaled = naive_scores(walks(0)), naive_scores(walks(0) * [1, unit])
    assert scaled.values == pytest.approx(plain.values)
    assert scaled.measures["rmse b"] == pytest.approx(unit * plain.measures["rmse b"])


def test_intervals_cover_about_what_they_claim():
    coverage = [naive_scores(walks(seed), searched=True).measures["coverage"] for seed in range(12)]
    assert np.mean(coverage) == pytest.approx(0.8, abs=0.07)
