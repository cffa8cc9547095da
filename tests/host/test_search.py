import dataclasses
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import toys

import mathmo
from mathmo import Choice, Family, Framework, InputError, Instance, Kind, Objective, Problem, Rule

BASELINE = toys.program("def solve(target): return 0.3", "standard", origin="baseline")


def settings_of(run):
    return [(trial.id, trial.program.settings, trial.scores) for trial in run.trials]


def test_a_run_repeats_exactly_and_another_seed_differs():
    first, again, other = (toys.search(toys.guessing(), iterations=10, seed=seed) for seed in (1, 1, 2))
    assert settings_of(first) == settings_of(again) != settings_of(other)
    assert settings_of(mathmo.open_run(first.folder)) == settings_of(first)


def test_resuming_gives_the_run_that_was_never_stopped():
    whole, part = (toys.search(toys.guessing(), iterations=count) for count in (9, 5))
    assert settings_of(mathmo.resume(part.folder, toys.guessing(), iterations=4, progress=False)) == settings_of(whole)


def test_parallel_jobs_spend_the_budget_and_repeat_no_model():
    run = toys.search(toys.guessing(baselines=[BASELINE]), iterations=30, jobs=4)
    assert (run.iterations, len(run.baselines)) == (30, 1)
    assert len({trial.program.identity for trial in run.trials}) == 31


def test_one_objective_is_optimised():
    run = toys.search(toys.guessing([toys.ERROR], frameworks=["only"]), iterations=15)
    assert len(run.front) == 1
    assert run.recommended.scores["error"] < 0.015


def test_three_objectives_make_a_true_front():
    third = Objective("far", "max", lambda instance, guess: abs(guess - 0.5))
    run = toys.search(toys.guessing([toys.ERROR, toys.SIZE, third]), iterations=15)
    points = {
        trial.id: np.array([trial.scores["error"], -trial.scores["size"], -trial.scores["far"]]) for trial in run.trials
    }
    beaten = {name for name, a in points.items() if any((b <= a).all() and (b < a).any() for b in points.values())}
    assert {tuple(points[trial.id]) for trial in run.front} == {tuple(points[name]) for name in points.keys() - beaten}


def test_the_front_and_baselines_are_tested_once_and_the_test_steers_nothing():
    poor = dataclasses.replace(BASELINE, source="def solve(target): return -5")
    run, other = (toys.search(toys.guessing(test=[answer], baselines=[poor]), iterations=10) for answer in (0.31, 0.99))
    assert {trial.id for trial in run.trials if trial.test} == {"standard", *(trial.id for trial in run.front)}
    assert settings_of(run) == settings_of(other)
    assert run.recommended.id == other.recommended.id
    extended = mathmo.resume(run.folder, toys.guessing(baselines=[poor]), iterations=3, progress=False)
    assert all(extended[trial.id].test == trial.test for trial in run.trials if trial.test)


def test_a_baseline_can_be_recommended():
    assert toys.search(toys.guessing(baselines=[BASELINE]), iterations=2).recommended.id == "standard"


def test_the_rule_takes_the_best_second_objective_within_the_margin():
    problem = toys.guessing()
    wide = dataclasses.replace(problem, kind=dataclasses.replace(problem.kind, rule=Rule("size", "error", margin=0.5)))
    run = toys.search(wide, iterations=15)
    close = [trial for trial in run.front if trial.scores["size"] >= max(t.scores["size"] for t in run.front) / 2]
    assert 1 < len(close) < len(run.front)
    assert run.recommended is min(close, key=lambda trial: trial.scores["error"])


def test_no_model_is_pointed_out_by_a_measure_that_it_lacks():
    problem, also = toys.guessing(), {"the shortest": Rule("terms"), "the largest": Rule("size")}
    run = toys.search(dataclasses.replace(problem, kind=dataclasses.replace(problem.kind, also=also)), iterations=2)
    assert {name: trial.id for name, trial in run.picks.items()} == {"the largest": "high-2"}


def test_an_exhausted_space_ends_the_search():
    family = Family("few", Framework("few"), "toy_family", {"guess": Choice(0.1, 0.5, 0.9)})
    run = toys.search(dataclasses.replace(toys.guessing(), families=[family]), iterations=20, jobs=2)
    assert sorted(trial.program.settings["guess"] for trial in run.trials) == [0.1, 0.5, 0.9]
    assert run.header.finished


def test_a_framework_that_keeps_failing_is_dropped():
    family = Family("bad", Framework("bad"), "toy_family", {"guess": mathmo.Range(0.0, 1.0)}, fixed={"shape": "broken"})
    run = toys.search(dataclasses.replace(toys.guessing(), families=[family]), iterations=20)
    assert [trial.status for trial in run.trials] == ["error"] * 5
    assert run.recommended is None


def test_a_time_budget_ends_the_search():
    assert 1 <= toys.search(toys.guessing(nap=0.3), time=1).iterations <= 4


def test_changed_data_is_not_resumed():
    run = toys.search(toys.guessing(), iterations=1)
    with pytest.raises(InputError, match="changed"):
        mathmo.resume(run.folder, toys.guessing(test=[0.5]))
    with pytest.raises(InputError, match=r"mathmo.resume\(folder, problem\)"):
        mathmo.resume(run.folder)


FITTED = """
import numpy as np, pandas as pd
from mathmo import *
def fold(x):
    return Instance({"x": x, "y": x**2}, answers=(x + 9) ** 2, query={"x": x + 9})
miss = Objective("miss", "min", lambda instance, y: abs(y - instance.answers).max())
kind = Kind("curve", "fit and predict", [miss], read=lambda frame: Instance({}, query={"x": frame["x"].to_numpy()}),
            table=lambda outcome: pd.DataFrame({"y": outcome.outputs[0]}))
family = Family("poly", Framework("poly"), "toy_line", {"degree": Choice(1, 2)})
problem = Problem("curve", "", kind, [fold(np.arange(5.0))], [fold(np.arange(7.0))], families=[family])
"""


def test_a_fitted_model_keeps_its_state_for_apply_and_export():
    Path("curve.py").write_text(FITTED)
    run = toys.search("curve.py", iterations=2)
    assert run.apply(pd.DataFrame({"x": [20.0]}))["y"].tolist() == pytest.approx([400])
    Path("model.py").write_text(run.export())
    model = runpy.run_path("model.py")
    assert model["predict"](model["fitted"](), 20.0) == pytest.approx(400)


def test_a_kind_can_score_outputs_together_and_veto():
    def score(outcome):
        outputs = outcome.outputs
        if outputs[0] < 0.05:
            raise mathmo.Infeasible("too timid")
        return mathmo.Scores({"total": sum(outputs)}, {"count": len(outputs)}, {"total": 0.5})

    kind = Kind("pooled", "", [Objective("total", "max")], score=score)
    problem = Problem("p", "", kind, [Instance({"a": 1}), Instance({"a": 2})], families=toys.guessing().families)
    vetoed, kept = toys.search(problem, iterations=2).trials
    assert (vetoed.status, kept.scores, kept.measures) == ("infeasible", {"total": 0.2}, {"count": 2})
