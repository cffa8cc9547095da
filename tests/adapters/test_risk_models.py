"""The scores, the censoring weights and the models of the risk kind, and whole runs."""

import importlib
import re
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import toys
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit
from sklearn import metrics as reference
from sklearn.ensemble import HistGradientBoostingClassifier
from statsmodels.duration.hazard_regression import PHReg
from statsmodels.duration.survfunc import SurvfuncRight

import mathmo
from mathmo import Infeasible, Outcome, wire
from mathmo_adapters.risk import censoring, families, metrics
from mathmo_adapters.risk.kind import KIND
from mathmo_adapters.risk.programs import default_boosting, linear, model, points, woods

SEEDS = st.integers(0, 2**32 - 1)


def cohort(rows, seed=0):
    """A simulated table with censoring, and each row's true risk by time 1."""
    rng = np.random.default_rng(seed)
    age, dose, stage = rng.normal(60, 10, rows).round(), rng.normal(size=rows), rng.integers(3, size=rows)
    hazard = 0.15 * np.exp((age - 60) / 12 + 0.6 * stage)
    death, lost = rng.exponential(1 / hazard), rng.uniform(0.3, 3, rows)
    columns = {"age": age, "dose": np.where(dose > 1, np.nan, dose), "stage": np.array(["I", "II", "III"])[stage]}
    outcome = {"years": np.minimum(death, lost), "status": np.where(death < lost, "Dead", "Alive")}
    return pd.DataFrame(columns | outcome), -np.expm1(-hazard)


OPTIONS = {"target": "status", "follow_up": "years", "horizon": 1.0}


@pytest.fixture(scope="module")
def problem():
    return mathmo.load_problem("risk", cohort(4000)[0], **OPTIONS)


@pytest.fixture(scope="module")
def fresh(problem):
    table, truth = cohort(1000, seed=1)
    return KIND.read(table, **problem.context).query["features"], truth


def fit(module, instance, **options):
    return wire.decode(b"".join(wire.encode(module.fit(*instance.inputs.values(), **options))))


def outcome_of(instance, fitted):
    return Outcome([instance], [model.predict(fitted, instance.query["features"])], [fitted])


@settings(max_examples=25)
@given(SEEDS)
def test_scores_agree_with_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    risk, outcome, weights = rng.integers(1, 10, 80) / 10, np.arange(80) % 2.0, rng.random(80) * (np.arange(80) > 9)
    found = metrics.by_block(risk, outcome, weights, np.arange(80) % 7)
    rivals = {"auroc": reference.roc_auc_score, "log_loss": reference.log_loss, "brier": reference.brier_score_loss}
    for name, rival in rivals.items():
        assert found[name].mean() == pytest.approx(rival(outcome, risk, sample_weight=weights))


def test_the_noise_floor_and_the_bootstrap_match_simulation():
    rng = np.random.default_rng(0)
    risk, ones = rng.beta(1, 5, 2000), np.ones(2000)
    worlds = [1.0 * (rng.random(2000) < risk) for _ in range(200)]
    assert np.ptp(np.bincount(metrics.equal_mass_bins(risk, ones))) == 0
    assert metrics.ece_floor(risk, ones) == pytest.approx(np.mean([metrics.ece(risk, y, ones) for y in worlds]), 0.05)
    spread = metrics.bootstrap(risk, worlds[0], ones, np.arange(2000) % 100)["auroc"].std()
    assert spread == pytest.approx(np.std([metrics.auroc(risk, y, ones) for y in worlds]), 0.25)


@settings(max_examples=25)
@given(SEEDS, st.integers(2, 9))
def test_the_weighted_risk_is_kaplan_meiers(seed, horizon):
    rng = np.random.default_rng(seed)
    time, event = rng.integers(1, 15, 200) * 1.0, rng.integers(2, size=200) * 1.0
    outcome, weights = censoring.at_horizon(time, event, horizon)
    curve = SurvfuncRight(time, event)
    assert weights.sum() == pytest.approx(200)
    assert weights @ outcome / 200 == pytest.approx(1 - curve.surv_prob[curve.surv_times <= horizon][-1])


@pytest.mark.parametrize("share", [0, 1e-6, 0.05, 0.4])
def test_constant_and_squashed_predictions_are_vetoed(problem, share):
    fits = [fit(linear, instance) for instance in problem.search]
    honest = [outcome_of(*pair).outputs[0] for pair in zip(problem.search, fits, strict=True)]
    assert KIND.score(Outcome(problem.search, honest, fits)).values["auroc"] > 0.7
    squashed = [risk.mean() + share * (risk - risk.mean()) for risk in honest]
    with pytest.raises(Infeasible, match=r"same risk|squashed"):
        KIND.score(Outcome(problem.search, squashed, fits))


def test_noise_around_the_base_rate_is_vetoed(problem):
    rng = np.random.default_rng(0)
    noise = [rng.normal(0.3, 0.01, len(instance.answers.outcome)) for instance in problem.search]
    with pytest.raises(Infeasible, match="same risk"):
        KIND.score(Outcome(problem.search, noise, [None] * len(noise)))


@pytest.mark.parametrize("output", [[0.5], [np.nan] * 800, [1.5] * 800, [[0.5, 0.5]] * 800, ["0.5"] * 800])
def test_only_probabilities_pass(problem, output):
    with pytest.raises(Infeasible):
        KIND.check(problem.test[0], output)


@pytest.mark.parametrize("calibrate", [False, True])
def test_every_family_recovers_the_true_risk_despite_censoring(problem, fresh, calibrate):
    instance, (features, truth) = problem.test[0], fresh
    for family in families.families(problem):
        options = family.program({**family.starts[0], "calibrate": calibrate}).settings
        fitted = fit(importlib.import_module(family.module), instance, **options)
        errors = model.predict(fitted, features) - truth
        assert abs(errors.mean()) < 0.02, family.name
        assert np.abs(errors).mean() < 0.09, family.name
        black_box = family.name in ("boosting", "forest", "ensemble")
        assert KIND.describe(outcome_of(instance, fitted)).complete != black_box, family.name


def test_cox_agrees_with_statsmodels(problem):
    features, outcome, weights, about = problem.test[0].inputs.values()
    ages = features[:, :1].clip(45, 75)
    fitted = linear.fit(ages, outcome, weights, about | {"levels": [0]}, hazard=True, shrink=1e-6)
    expected = PHReg(about["time"], ages, about["event"]).fit().params
    assert fitted["parts"][0]["coefficients"] == pytest.approx(expected, rel=0.005)


def test_stored_trees_predict_what_was_grown(problem):
    features, outcome, _, about = problem.test[0].inputs.values()
    features = np.where(np.random.default_rng(0).random(features.shape) < 0.1, [np.nan, np.nan, -1], features)
    grower, score = woods.Grower(features, about["levels"], 8, 5, 1.0, False, 1.0), np.zeros(len(outcome))
    tree = grower.add(np.arange(len(outcome)), 0.3 - outcome, np.ones(len(outcome)), 1.0, score)
    assert len(np.unique(score)) > 30
    np.testing.assert_allclose(model.sum_of_trees(grower.part([tree], 1, 0, "")["trees"], features), score, atol=1e-6)


def test_the_boosting_baseline_is_scikit_learns():
    rng = np.random.default_rng(0)
    features = np.column_stack([rng.normal(size=300), rng.integers(3, size=300)])
    outcome = 1.0 * (features.sum(axis=1) + rng.normal(size=300) > 1)
    features[::7, 0] = np.nan
    design = np.column_stack([features[:, 0], features[:, 1:] == np.arange(3)])
    expected = HistGradientBoostingClassifier().fit(design, outcome).predict_proba(design)[:, 1]
    fitted = default_boosting.fit(features, outcome, np.ones(300), {"levels": [0, 3]})
    np.testing.assert_allclose(model.predict(fitted, features), expected, atol=1e-9)


def test_printed_points_add_up_to_the_prediction(problem):
    fitted = fit(points, problem.test[0])
    text = "\n".join(KIND.describe(outcome_of(problem.test[0], fitted)).lines)
    patient, total = pd.DataFrame({"age": [71], "dose": [0.0], "stage": ["III"]}), 0
    for worth, name, relation, value in re.findall(r"([-+]\d+) points? if (\w+) (>|is) (\S+)", text):
        cell = patient[name][0]
        total += int(worth) * (cell > float(value) if relation == ">" else cell == value)
    intercept, unit = map(float, re.search(r"are (\S+) (\S+) x the total", text).groups())
    features = KIND.read(patient, **problem.context).query["features"]
    assert total > 0
    assert expit(intercept + unit * total) == pytest.approx(model.predict(fitted, features)[0], abs=1e-3)


def test_a_state_that_did_not_make_the_predictions_is_not_described(problem):
    honest = outcome_of(problem.test[0], fit(points, problem.test[0]))
    assert KIND.describe(Outcome(honest.instances, [honest.outputs[0] ** 2], honest.fitted)) is None
    assert KIND.describe(Outcome(honest.instances, honest.outputs, [[1, 2]])) is None


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("risk")
    table = cohort(500)[0].rename(columns={"dose": "dose '''\"{x}\\"})
    table.loc[0, ["age", "stage"]] = 117.25, "Unique"
    table.to_csv(folder / "cohort.csv", index=False)
    options = OPTIONS | {"iterations": 9, "interpretability": True, "out": folder / "run"}
    return toys.search("risk", folder / "cohort.csv", **options)


def test_a_run_tries_every_framework_and_recommends_by_log_loss(run):
    assert all(trial.ok for trial in run.trials)
    assert len({trial.program.framework for trial in run.trials}) == 9
    assert list(run.recommended.test_scores) == ["auroc", "ece", "interpretability"]
    assert run.recommended.measures["log_loss"] == min(trial.measures["log_loss"] for trial in run.front)
    assert all(trial.measures["terms"] <= 10 for trial in run.picks.values())
    measures = run.recommended.measures
    assert measures["auroc_low"] < run.recommended.scores["auroc"] < measures["auroc_high"]


def test_apply_uses_the_tested_fit(run):
    file = run.folder.parent / "cohort.csv"
    applied = run.apply(file)["probability"].to_numpy()
    assert np.isclose(run.outputs(run.recommended.id, "test")[0][:, None], applied, rtol=1e-12).any(axis=1).all()
    backwards = pd.read_csv(file).drop(columns=["status", "years"]).iloc[::-1, ::-1]
    np.testing.assert_allclose(run.apply(backwards)["probability"], applied[::-1])


def test_exports_score_a_raw_table_and_hold_no_row(run):
    file = run.folder.parent / "cohort.csv"
    for trial in run.trials:
        Path("model.py").write_text(code := run.export(trial.id))
        assert not re.search(r"\b117\.25\b|Unique|import (mathmo|numba|sklearn)|from mathmo", code)
        exported = runpy.run_path("model.py")["probability"](pd.read_csv(file))
        scored = run.outputs(trial.id, "test" if trial.test_scores else "search")[-1]
        assert np.isclose(scored[:, None], exported, rtol=1e-9, atol=0).any(axis=1).all()
    np.testing.assert_allclose(exported, run.apply(file, trial.id)["probability"], atol=1e-9)
    pd.read_csv(file).to_csv("semicolons.csv", sep=";", decimal=",", index=False)
    printed = subprocess.run([sys.executable, "model.py", "semicolons.csv"], capture_output=True, text=True, check=True)
    np.testing.assert_allclose(np.array(printed.stdout.split()[1:], float), exported)


def test_a_users_program_is_scored_and_exported(run):
    source = """
        import numpy

        def encode(features):
            return (features[:, 0] - 60) / 10

        def fit(features, outcome, weights, about):
            return [-1.0]

        def predict(fitted, features):
            return 1 / (1 + numpy.exp(-fitted[0] - encode(features)))
    """
    trial = mathmo.add(run.folder, toys.program(source), jobs=1)
    assert trial.scores["auroc"] > 0.65
    Path("model.py").write_text(mathmo.open_run(run.folder).export(trial.id))
    table = pd.read_csv(run.folder.parent / "cohort.csv")
    np.testing.assert_allclose(runpy.run_path("model.py")["probability"](table), expit(table["age"] / 10 - 7))


def test_pictures_hold_aggregates(problem):
    roc, calibration = KIND.pictures(outcome_of(problem.test[0], fit(linear, problem.test[0])))
    assert len(roc.layers[0].x) <= 51
    assert np.trapezoid(roc.layers[0].y, roc.layers[0].x) == pytest.approx(0.77, abs=0.06)
    assert len(calibration.layers[-1].x) == 10
