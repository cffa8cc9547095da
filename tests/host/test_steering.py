"""The expert's own say: added models, preferences and bounds."""

import dataclasses
import json
from pathlib import Path
from statistics import mean

import pytest
import toys
from hypothesis import given
from hypothesis import strategies as st

import mathmo
from mathmo import INTERPRETABILITY, Equation, InputError, Scores, Structure
from mathmo.operators.judge import StructureJudge, blend
from mathmo.recommendation import compare
from mathmo.trial import Result, Trial


def readable():
    """The larger the guess, the more parameters it claims."""
    problem = toys.guessing([toys.SIZE, INTERPRETABILITY])

    def describe(outcome):
        return Structure([Equation("y", outcome.outputs[-1])], parameters=round(100 * outcome.outputs[-1]))

    return dataclasses.replace(problem, kind=dataclasses.replace(problem.kind, describe=describe))


def test_an_added_model_is_placed_tested_and_kept():
    toys.command("run", toys.problem_file(), "--iterations", 3, "--out", "run")
    Path("mine.py").write_text("def solve(target): return 0.3")
    added = json.loads(toys.command("add", "run", "mine.py", "--json").stdout)
    assert (added["id"], added["origin"], added["on_front"]) == ("user-mine-1", "user", True)
    assert added["test_scores"]["error"] == pytest.approx(0.01)
    assert "already in the run" in toys.command("add", "run", "mine.py", status=2).stderr
    Path("mine.py").write_text("def solve(target): return 1 / 0")
    assert "ZeroDivisionError" in toys.command("add", "run", "mine.py", status=1).stdout
    toys.command("resume", "run", "--iterations", 2)
    run = toys.shown("run")
    assert (len(run["trials"]), run["recommended"]) == (7, "user-mine-1")


def test_the_built_in_judge_prefers_less_to_read():
    def score(structure):
        return StructureJudge().score(INTERPRETABILITY, None, structure)

    line = Equation("y", ["mul", 2, ["var", "x"]])
    ladder = [
        Structure([line]),
        Structure([line], parameters=1),
        Structure([line] * 9),
        Structure([line], complete=False),
    ]
    scores = list(map(score, ladder))
    assert 1 > scores[0] > scores[1] > scores[2] > scores[3] > 0
    assert score(None) == score(Structure()) < 0.1


@given(st.floats(0, 1), st.floats(0, 1))
def test_one_choice_outweighs_the_judge_on_that_pair(a, b):
    blended = blend({"a": a, "b": b, "c": 0.5}, [("a", "b")])
    assert blended.keys() == {"a", "b"}
    assert 0 < blended["b"] < blended["a"] < 1


def test_a_preference_moves_the_front_and_lasts():
    run = toys.search(readable(), iterations=6, out="run")
    large, small = run.front[0].id, run.front[-1].id
    judged = run[large].scores["interpretability"]
    assert "blended with 1 of your choices" in toys.command("prefer", "run", large, small).stdout
    run = mathmo.resume("run", readable(), iterations=2, progress=False)
    assert run[large].scores["interpretability"] == run[large].test_scores["interpretability"] > judged
    assert small not in [trial.id for trial in run.front]
    assert run.as_stored(large).scores["interpretability"] == judged
    run.prefer(small, large)
    assert (run.header.preferences, run.front[-1].id) == ([(small, large)], small)
    with pytest.raises(InputError, match="no subjective"):
        toys.search(toys.guessing(), iterations=2).prefer("low-1", "high-2")


def test_bounds_steer_the_search_and_the_recommendation():
    free, bound = (toys.search(toys.guessing(), iterations=24, bounds=each) for each in ({}, {"size": 0.9}))
    free_share, bound_share = (mean(trial.scores["size"] >= 0.8 for trial in run.trials[8:]) for run in (free, bound))
    assert free_share + 0.2 < bound_share
    assert bound.recommended.scores["size"] >= 0.9 > free.recommended.scores["size"]
    done = toys.command("run", toys.problem_file(), "--iterations", 2, "--bound", "size>=5")
    assert "No model keeps within the bounds" in done.stdout
    assert "objective named 'speed'" in toys.command("run", "guess.py", "--bound", "speed=1ms", status=2).stderr


@pytest.mark.parametrize(("theirs", "verdict"), [([2.0, 6.1, 9.9], "beyond noise"), ([0.0, 9.0, 9.0], "within noise")])
def test_a_lead_is_judged_on_paired_differences(theirs, verdict):
    def scored(name, errors):
        scores = Scores({"error": sum(errors) / 3}, by_instance={"error": errors})
        return Trial(name, 0, toys.program(""), Result("ok", scores=scores))

    found = compare(scored("ours", [1.0, 5.0, 9.0]), [scored("theirs", theirs)], "error", [toys.ERROR])
    assert found.lead == pytest.approx(1)
    assert found.verdict.endswith(verdict)
