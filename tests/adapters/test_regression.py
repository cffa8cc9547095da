import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import toys
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.metrics import r2_score

import mathmo
from mathmo import Infeasible, InputError, Outcome
from mathmo.equations import evaluate, size, to_text
from mathmo.source import imported_packages
from mathmo_adapters.regression import scoring
from mathmo_adapters.regression.problem import build
from mathmo_adapters.regression.programs import boosting, linear, power_law, sparse, tpsr

X = np.random.default_rng(0).uniform(1, 5, (150, 3))
NOISE = np.random.default_rng(1).normal(size=150)


def awkward(rows=100):
    rng = np.random.default_rng(2)
    table = pd.DataFrame({"id": range(rows), "mass (kg)": rng.uniform(1, 5, rows) * 1e24, "same": 3.0})
    table = table.assign(I=rng.uniform(1, 9, rows) * 1e-9, site=rng.choice(["north", "south"], rows))
    table = table.assign(**{"lambda": rng.uniform(1, 5, rows)}, remark=[f"seen by {n}" for n in range(rows)])
    table["F"] = 2.5e-30 * table["mass (kg)"] * np.sqrt(table["lambda"]) / table["I"] ** 2
    table.loc[::20, "lambda"] = np.nan
    return table


def used(problem):
    return problem.test[0].answers.variables


def scored(problem, fitted, predict):
    outputs = [scoring.check(each, predict(each.query["features"])) for each in problem.search]
    return scoring.score(Outcome(problem.search, outputs, [fitted] * len(outputs)))


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("regression")
    awkward().to_csv(folder / "forces.csv", index=False)
    toys.command(
        "run", "regression", folder / "forces.csv", "--target", "f", "--iterations", 3, "--out", folder / "run"
    )
    return mathmo.open_run(folder / "run")


@pytest.fixture
def line():
    return build(pd.DataFrame({"x": X[:, 0], "y": 2 * X[:, 0] + NOISE}), target="y")


def test_a_run_recovers_a_law_in_the_users_names_and_units(run):
    assert all(trial.ok for trial in run.trials)
    (equation,) = run.recommended.structure.equations
    assert equation.left == "F"
    assert size(equation.right) == run.recommended.scores["complexity"] == 9
    assert evaluate(equation.right, {"mass (kg)": 2, "lambda": 9, "I": 1}) == pytest.approx(1.5e-29, rel=1e-12, abs=0)
    assert run.recommended.test_scores["r2"] == pytest.approx(1)
    assert run["tpsr-1"].scores["r2"] == pytest.approx(1)
    assert run["boosting"].scores["complexity"] > scoring.BLACK_BOX


def test_apply_finds_columns_by_name_and_needs_only_those_of_the_equation(run):
    Path("new.csv").write_text("LAMBDA;i;Mass (kg)\n9;1;2\n-9;1;2\n9;;2\n;1;2\n")
    said = toys.command("apply", run.folder, "new.csv", "-o", "out.csv").stderr
    out = pd.read_csv("out.csv")
    assert out["prediction"][0] * 1e29 == pytest.approx(1.5)
    assert out["prediction"].isna().tolist() == [False, True, True, False]
    assert "undefined" in out["note"][1] and out["note"][2] == "no value of I" and "median" in out["note"][3]
    assert "2 have no prediction" in said
    with pytest.raises(InputError, match="'I'"):
        run.apply(pd.DataFrame({"lambda": [1.0], "mass (kg)": [2.0]}))


@pytest.mark.parametrize("model", [None, "linear", "mean", "boosting"])
def test_an_export_predicts_what_apply_does(run, model):
    table = awkward(30).assign(site=["NORTH ", "south", "east"] * 10)
    Path("model.py").write_text(code := run.export(model))
    assert imported_packages(code) == ({"numpy", "sklearn"} if model == "boosting" else {"numpy"})
    exported = runpy.run_path("model.py")["prediction"](table)
    np.testing.assert_allclose(exported, run.apply(table, model)["prediction"], rtol=1e-10)


def test_an_export_says_where_it_is_undefined(run):
    Path("model.py").write_text(run.export())
    with pytest.warns(UserWarning, match="undefined"):
        values = runpy.run_path("model.py")["prediction"]({"mass (kg)": [2, 2], "lambda": [9, 9], "I": [1, 0]})
    assert np.isnan(values).tolist() == [False, True]


def test_the_adapter_keeps_its_promises():
    for check in mathmo.checks_for("regression", pd.DataFrame({"x": X[:12, 0], "y": X[:12, 0] ** 2}), target="y"):
        check()


def test_only_columns_that_can_explain_are_used_and_no_value_is_described():
    problem = build(awkward(), target="F")
    assert used(problem) == ["mass (kg)", "I", "site = south", "lambda"]
    assert all(name in " ".join(problem.notes) for name in ("id:", "same:", "remark:"))
    assert "south" not in problem.description
    assert used(build(awkward(), target="F", keep="id", drop=["site", "I"])) == ["id", "mass (kg)", "lambda"]


def test_a_counter_or_a_current_called_id_is_a_variable():
    assert used(build(pd.DataFrame({"n": range(150), "Id": X[:, 0], "y": X[:, 1]}), target="y")) == ["n", "Id"]


def test_names_that_differ_in_case_alone_stay_apart():
    problem = build(pd.DataFrame({"m": X[:, 0], "M": X[:, 1], "y": X[:, 2]}), target="y")
    small, large = problem.kind.read(pd.DataFrame({"m": [1.0]}), **problem.context).answers
    assert small.error is None and "'M'" in str(large.error)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(8, 900), st.booleans())
def test_no_scored_row_or_its_group_is_fitted_on(units, grouped):
    unit = np.repeat(np.arange(units), 1 + 2 * grouped)
    table = pd.DataFrame({"x": unit + 0.5, "batch": unit, "y": np.random.default_rng(units).normal(size=len(unit))})
    problem = build(table, target="y", group="batch" if grouped else None)
    *folds, final = problem.search
    for fitted, asked in [*((fold, fold) for fold in folds), *((each, problem.test[0]) for each in problem.search)]:
        assert not set(fitted.inputs["features"][:, 0]) & set(asked.query["features"][:, 0])
    assert np.array_equal(final.answers.observed, np.concatenate([fold.answers.observed for fold in folds]))
    assert np.array_equal(final.inputs["features"], problem.test[0].inputs["features"])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table[:7], "7 rows"),
        (lambda table: table.assign(F=1.0), "the same in all rows"),
        (lambda table: table.assign(F=table["site"]), "is not a number"),
        (lambda table: table.drop(columns="F"), "no column named 'F'"),
        (lambda table: table[["id", "same", "F"]], "No column is left"),
        (lambda table: table.assign(I=["1.o", *map(str, table["I"][1:])]), "row 1, column 'I'"),
        (lambda table: table.assign(I=table["id"].map("{}.5 mA".format)), "'0.5 mA' is not a number"),
    ],
)
def test_bad_tables_are_refused_with_the_cause(change, message):
    with pytest.raises(InputError, match=message):
        build(change(awkward()), target="F")


def test_r2_is_the_usual_one_and_complexity_counts_nodes(line):
    scores, final = scored(line, {"equation": ["mul", 2.0, ["var", "x0"]]}, lambda x: 2 * x[:, 0]), line.search[-1]
    assert scores.values["r2"] == pytest.approx(r2_score(final.answers.observed, 2 * final.query["features"][:, 0]))
    assert np.mean(scores.by_instance["r2"]) == pytest.approx(scores.values["r2"])
    assert scores.values["complexity"] == 3


def test_a_program_cannot_flatter_its_complexity(line):
    assert scored(line, None, lambda x: 2 * x[:, 0]).values["complexity"] == scoring.BLACK_BOX
    with pytest.raises(Infeasible, match="not those of its equation"):
        scored(line, {"equation": ["var", "x0"]}, lambda x: 2 * x[:, 0])
    with pytest.raises(Infeasible, match="malformed"):
        scored(line, {"equation": "2*x0"}, lambda x: 2 * x[:, 0])


def test_undefined_rows_are_counted_and_cost_accuracy(line):
    whole, holed = (scored(line, None, lambda x, at=at: np.where(x[:, 0] > at, 2 * x[:, 0], np.inf)) for at in (0, 1.4))
    assert holed.measures["undefined"] > 0 and holed.values["r2"] < whole.values["r2"]


@pytest.mark.parametrize(
    ("program", "chosen", "target", "expected"),
    [
        (power_law, {"relative": True}, 3 * X[:, 0] ** 1.5 / X[:, 1] * (1 + 0.02 * NOISE), "3*x0^1.5/x1"),
        (power_law, {}, -3 * X[:, 0] ** 2 * X[:, 2] + 0.1 * NOISE, "-3*x0^2*x2"),
        (power_law, {"exponentials": True}, 5 * np.exp(-0.7 * X[:, 1]), "5*exp(-0.7*x1)"),
        (sparse, {}, 2 * X[:, 0] * X[:, 1] - 3 * X[:, 2] + 0.01 * NOISE, "2*x0*x1 - 3*x2"),
        (linear, {}, 2 * X[:, 0] + 3 * X[:, 1] + 4 * X[:, 2] + 5, "2*x0 + 3*x1 + 4*x2 + 5"),
        (tpsr, {"effort": 0.2}, 4 * X[:, 0] * X[:, 1] / X[:, 2] ** 2 * (1 + 0.03 * NOISE), "4*x0*x1/x2^2"),
    ],
)
def test_each_framework_finds_its_own_sort_of_law(program, chosen, target, expected):
    found = to_text(program.fit(X, target, **chosen)["equation"], digits=2)
    assert sorted(found) == sorted(expected)


def test_operon_gives_an_equation_in_the_original_units():
    pytest.importorskip("pyoperon")
    from mathmo_adapters.regression.programs import operon

    features, target = X * 1e9, 1e-12 * X[:, 0] / X[:, 1]
    assert r2_score(target, operon.predict(operon.fit(features, target, generations=10), features)) > 0.9999


def test_the_relevant_columns_of_a_wide_table_are_found():
    features = np.random.default_rng(3).uniform(1, 5, (150, 40))
    assert to_text(power_law.fit(features, features[:, 7] / features[:, 33])["equation"]) == "x7/x33"


def test_boosting_predicts_as_scikit_learn_does():
    target = np.sin(X[:, 0]) * X[:, 1]
    model = HistGradientBoostingRegressor(min_samples_leaf=5, random_state=0).fit(X, target)
    np.testing.assert_allclose(boosting.predict(boosting.fit(X, target), X + 0.1), model.predict(X + 0.1), atol=0.05)
