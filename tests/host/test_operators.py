import dataclasses
import gc
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import toys
from hypothesis import given
from hypothesis import strategies as st

from mathmo import Family, Framework, InputError, Range, source
from mathmo.algorithm.history import History, Request
from mathmo.algorithm.loop import promise
from mathmo.algorithm.strategies import paper
from mathmo.operators.proposer import FamilyProposer
from mathmo.operators.surrogate import Regression
from mathmo.trial import Result, Scores, Trial

OBJECTIVES = [toys.ERROR, toys.SIZE]
A, B, C = map(Framework, "abc")
LINE = Family("line", A, "toy_family", {"guess": Range(0.0, 1.0)})


def on_the_line(*guesses):
    results = [Result("ok", scores=Scores({"error": guess, "size": guess})) for guess in guesses]
    programs = [LINE.program({"guess": guess}) for guess in guesses]
    return History(OBJECTIVES, [Trial("", 1, *pair) for pair in zip(programs, results, strict=True)])


def choices(trials, frameworks, pending=()):
    history = History(OBJECTIVES, trials, pending)
    return Counter(paper.choose(frameworks, history, np.random.default_rng(seed))[0].framework for seed in range(50))


def test_equation_4():
    bonus = np.sqrt(np.log(10) / 2)
    assert paper.upper_bounds(np.array([[0.2], [0.6]]), 2, 10) == pytest.approx([0.4 + 0.2 * bonus + bonus])


def test_an_untried_framework_goes_first_and_a_pending_one_counts_as_tried():
    assert choices([toys.trial(1, "a", error=0, size=9)], [A, B, C], [Request(B)]).keys() == {C}


def test_only_frameworks_with_non_dominated_bounds_are_drawn():
    trials = [
        toys.trial(1, "a", error=0, size=1),
        toys.trial(2, "b", error=9, size=9),
        toys.trial(3, "c", error=9, size=1),
    ]
    assert choices(trials, [A, B, C]).keys() == {A, B}


def test_a_failure_counts_against_its_framework():
    assert choices([toys.trial(1, "a", error=5, size=1), toys.trial(2, "b", "error")], [A, B]).keys() == {A}


def test_the_search_sees_no_baseline_and_no_test_score():
    result = Result("ok", scores=Scores({"error": 1, "size": 1}))
    trials = [
        Trial(origin, 1, toys.program("", origin=origin), result, test=result) for origin in ("family", "baseline")
    ]
    assert [(trial.id, trial.test) for trial in History(OBJECTIVES, trials).trials] == [("family", None)]


def test_variation_aims_at_the_widest_gap():
    history = on_the_line(0.0, 0.02, 0.04, 0.3, 0.32, 0.8, 0.82, 0.84)
    proposer = FamilyProposer([dataclasses.replace(LINE, starts=[])])
    batches = [proposer.propose(Request(A), history, np.random.default_rng(seed)) for seed in range(20)]
    assert np.mean([0.32 < each.settings["guess"] < 0.8 for batch in batches for each in batch]) > 0.55


def test_the_surrogate_learns_a_trend_and_screening_picks_the_gap():
    history = on_the_line(0.0, 0.1, 0.2, 0.9, 1.0)
    candidates = [LINE.program({"guess": guess}) for guess in (0.05, 0.55, 0.95)]
    draws = Regression([LINE]).predict(candidates, history, np.random.default_rng(0))
    best = max(candidates, key=lambda each: promise(draws[each.identity], history))
    assert best.settings["guess"] == 0.55
    assert history.scale.from_unit(draws[best.identity].mean(axis=0)) == pytest.approx(
        {"error": 0.55, "size": 0.55}, abs=0.03
    )


@given(st.integers(1, 1000), st.integers(0, 1000), st.booleans(), st.booleans(), st.integers(0, 99))
def test_a_range_stays_in_bounds_and_keeps_its_type(low, width, whole, log, seed):
    axis = Range(low, low + width, log) if whole else Range(low / 7, (low + width) / 7, log)
    rng = np.random.default_rng(seed)
    first, second = axis.sample(rng), axis.sample(rng)
    for value in (first, axis.mutate(first, rng), axis.cross(first, second, rng)):
        assert axis.low <= value <= axis.high
        assert isinstance(value, int) == whole
        assert 0 <= axis.encode(value)[0] <= 1


def test_a_misspelt_setting_is_named():
    with pytest.raises(InputError, match="'gues'"):
        LINE.program({"gues": 1})


@given(st.text() | st.floats(allow_nan=False, allow_infinity=False) | st.booleans())
def test_a_setting_written_into_source_stays_a_value(value):
    code = source.with_settings(
        'def solve(x, *, é="ü", b=(1,\n 2), c=3):\n    return é, b, c\n', {"é": value, "b": value}
    )
    exec(code, namespace := {})
    assert namespace["solve"](0) == (value, value, 3)


def test_threads_can_parse_at_once():
    gc.callbacks.append(pause := lambda *_: time.sleep(0.001))  # lets another thread in while a tree is being built

    def nested(depth):
        return nested(depth - 1) if depth else len(source.parse("x = [1 + 2]\n" * 500).body)

    try:
        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(nested, range(12))) == [500] * 12
    finally:
        gc.callbacks.remove(pause)
