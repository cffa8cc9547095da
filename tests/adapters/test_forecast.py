import dataclasses
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import toys

import mathmo
from mathmo import InputError, Outcome
from mathmo.source import imported_packages
from mathmo_adapters.forecast.families import baselines, families
from mathmo_adapters.forecast.programs import symbolic

NAME = 'sales "{1}" (k$)'


def sales(rows):
    months = np.arange(rows)
    values = 50 + months / 2 + 8 * np.sin(months * np.pi / 6) + np.random.default_rng(0).normal(0, 0.5, rows)
    return pd.DataFrame({"month": pd.date_range("2015-01-31", periods=rows, freq="ME"), NAME: values})


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """On a few origins, since each is a process for each of two dozen baselines."""
    problem = mathmo.load_problem("forecast", sales(72), horizon=6, intervals=True)
    problem = dataclasses.replace(problem, search=problem.search[-5::2], test=problem.test[-2:])
    return toys.search(problem, iterations=10, out=tmp_path_factory.mktemp("forecast") / "run")


def test_the_search_beats_every_baseline_on_the_sealed_test(run):
    assert len(run.baselines) == 23
    assert run.model().test_scores["rmse"] < min(each.test_scores["rmse"] for each in run.baselines if each.test_scores)
    assert NAME in "\n".join(run.model().structure.text)
    assert not [trial.search.error for trial in run.trials if trial.status == "error"]


def test_a_combination_is_the_mean_of_its_members(run):
    combined = next(trial for trial in run.trials if trial.program.name == "combination")
    settings = [member for _, member in combined.program.settings["members"]]
    members = [run.outputs(trial.id) for trial in run.trials if trial.program.settings in settings]
    np.testing.assert_allclose(run.outputs(combined.id), np.mean(members, axis=0))


def test_apply_goes_on_from_the_end_of_another_file(run):
    sales(96)[:90][::-1].to_csv("later.csv", index=False, date_format="%d/%m/%Y")
    forecast, truth = run.apply("later.csv"), sales(96)[90:]
    assert list(forecast) == ["month", NAME, f"{NAME} low", f"{NAME} high"]
    assert forecast.month.tolist() == truth.month.astype("str").tolist()
    np.testing.assert_allclose(forecast[NAME], truth[NAME], atol=3)
    assert forecast[NAME].between(forecast[f"{NAME} low"], forecast[f"{NAME} high"], "neither").all()


def test_apply_refuses_another_frequency_or_other_series(run):
    with pytest.raises(InputError, match="steps of 1 day, but the run had 1 month"):
        run.apply(sales(40).assign(month=pd.date_range("2020-01-01", periods=40)))
    with pytest.raises(InputError, match="no series named"):
        run.apply(sales(40).rename(columns={NAME: "costs"}))


def test_an_export_forecasts_what_was_scored(run):
    Path("model.py").write_text(run.export(), encoding="utf-8")
    model = runpy.run_path("model.py")
    np.testing.assert_allclose(model["predict"](model["fitted"](), 6), run.outputs(run.model().id, "test")[-1])


def test_a_symbolic_model_exports_as_equations_that_need_only_numpy():
    series = [0.3]
    for _ in range(42):
        series.append(3.7 * series[-1] * (1 - series[-1]))
    problem = mathmo.load_problem("forecast", pd.DataFrame({"x": series[:40]}), horizon=3)
    fitted = symbolic.fit(*problem.test[-1].inputs.values())
    code, scope = problem.kind.describe(Outcome(problem.test[-1:], [], [fitted])).code, {}
    exec(code, scope)
    assert imported_packages(code) == {"numpy"}
    np.testing.assert_allclose(scope["predict"](scope["fitted"](), 3)[:, 0], series[40:], atol=1e-3)


def test_a_program_written_from_the_contract_is_scored_as_the_baseline_is():
    own = toys.program("""
        def fit(history, seasons, horizon, step):
            return history[-1].tolist()
        def predict(fitted, steps):
            return [fitted] * steps
    """)
    problem = mathmo.load_problem("ecology")
    trial, naive = (mathmo.evaluate(problem, program=program) for program in (own, baselines(problem)[0]))
    assert trial.scores["rmse"] == naive.scores["rmse"]
    assert trial.structure is None


def test_the_picture_shows_the_forecast_inside_its_interval():
    problem = mathmo.load_problem("ecology")
    outputs = [each.inputs["history"][-5:] for each in problem.search]
    searched = problem.kind.score(Outcome(problem.search, outputs, []))
    hare, _ = problem.kind.pictures(Outcome(problem.test[-1:], outputs[-1:], [], searched))
    band, observed, forecast = hare.layers
    assert (observed.x[-1], forecast.x) == (1935, [1936, 1937, 1938, 1939, 1940])
    assert ((band.y <= forecast.y) & (forecast.y < band.to)).all()


def test_mechanisms_are_offered_where_they_apply():
    def offered(*arguments):
        return {family.name for family in families(mathmo.load_problem(*arguments))}

    assert {"populations", "compartments"} & offered("ecology") == {"populations"}
    assert "compartments" in offered("epidemiology", sales(40))
    assert "populations" not in offered("forecast", sales(40).assign(change=np.cos(np.arange(40))))
