import dataclasses
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
import toys
from scripted import Scripted

from mathmo import SECONDS, Choice, Family, Framework, Program, Range
from mathmo.algorithm.history import History, Request
from mathmo.algorithm.strategies import STRATEGIES, funsearch, gain, meoh
from mathmo.operators.proposer import FamilyProposer

OBJECTIVES = [toys.ERROR, toys.SIZE]
QUICK, OTHER, SLOW = Framework("quick"), Framework("other"), Framework("slow", slow=True)


def written(number, source, **scores):
    return dataclasses.replace(toys.trial(number, **scores), program=Program("p", source, origin="family"))


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_every_strategy_spends_its_budget_and_resumes_as_if_unbroken(strategy):
    whole, part = (toys.search(toys.guessing(), iterations=count, strategy=strategy) for count in (13, 8))
    part = toys.mathmo.resume(part.folder, toys.guessing(), iterations=5, progress=False)
    assert [trial.program for trial in part.trials] == [trial.program for trial in whole.trials]
    assert len({trial.program.identity for trial in whole.trials}) == 13
    assert any(trial.predicted for trial in whole.trials) == (strategy not in ("naive", "meoh", "funsearch"))


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_every_strategy_ends_when_the_space_does(strategy):
    family = Family("few", QUICK, "toy_family", {"guess": Choice(0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7)})
    run = toys.search(dataclasses.replace(toys.guessing(), families=[family]), iterations=20, strategy=strategy, jobs=3)
    assert sorted(trial.program.settings["guess"] for trial in run.trials) == list(family.space["guess"].options)


@pytest.mark.parametrize(
    ("strategy", "a_round", "asks"),
    [
        ("random", 3, ["# Its framework"]),
        ("flat", 3, ["any approach"]),
        ("naive", 1, ["Take any approach"]),
        ("meoh", 1, ["as little as possible in common", "share", "Change the structure", "Keep the structure"]),
        ("funsearch", 1, ["next in that sequence"]),
    ],
)
def test_every_rival_works_with_an_llm(strategy, a_round, asks):
    with Scripted() as server:
        options = {"llm": "scripted", "base_url": server.url, "families": False}
        run = toys.search(toys.guessing(), iterations=11, strategy=strategy, **options)
    tasks = [request["task"] for request in server.asked("program")]
    assert (sum(trial.ok for trial in run.trials), len(tasks)) == (11, 11 * a_round)
    assert [ask for ask in asks if not any(ask in task for task in tasks)] == []
    assert any("error 0." in task for task in tasks) == (a_round == 3)


def test_meoh_penalises_a_dominated_program_by_its_likeness_to_the_dominator():
    best, twin = (written(n, "x = a + b", error=n, size=1) for n in (1, 2))
    unlike, aside = written(3, "import os", error=1, size=0), written(4, "x = a + b", error=9, size=9)
    trials = [best, twin, unlike, aside]
    assert meoh.fitness(trials, History(OBJECTIVES, trials)).tolist() == [0, -1, 0, 0]


def test_funsearch_shows_an_islands_best_last_and_reseeds_the_weaker_island():
    trials = [toys.trial(n, error=n % 2 + 1 / n, size=1) for n in range(1, 13)]
    (before,) = funsearch.choose([], History(OBJECTIVES, trials[:10], number=11), np.random.default_rng(0))
    assert [parent.number % 2 for parent in before.parents] == [1, 1]
    assert before.parents[0].scores["error"] > before.parents[1].scores["error"]
    (after,) = funsearch.choose([], History(OBJECTIVES, trials, number=13), np.random.default_rng(0))
    assert [parent.number for parent in after.parents] == [12]


@pytest.mark.parametrize(("operation", "kept"), [("restructure", "guess"), ("tune", "shape")])
def test_structure_and_parameters_change_apart(operation, kept):
    family = Family("f", QUICK, "toy_family", {"guess": Range(0.0, 1.0), "shape": Choice("round", "square")})
    parent = dataclasses.replace(toys.trial(1, error=1, size=1), program=family.first())
    request, history = Request(None, [parent], operation), History(OBJECTIVES, [parent])
    children = FamilyProposer([family]).propose(request, history, np.random.default_rng(0))
    assert {child.settings[kept] for child in children} == {parent.program.settings[kept]}


@pytest.mark.parametrize(("number", "left", "tried"), [(9, 9, False), (3, 1, True), (10, 9, True)])
def test_a_slow_framework_waits_but_gets_its_turn(number, left, tried):
    trials = [toys.trial(1, "quick", error=1, size=1), toys.trial(2, "other", error=2, size=2)]
    history = History(OBJECTIVES, trials, number=number, left=left)
    asked = {request.framework for request in gain.choose([SLOW, QUICK, OTHER], history, np.random.default_rng(0))}
    assert asked == ({SLOW} if tried else {QUICK, OTHER})


def test_many_jobs_at_the_start_spread_over_the_frameworks():
    run = toys.search(toys.guessing(frameworks="abcd", nap=1.0), iterations=12, jobs=12)
    assert sorted(trial.program.name for trial in run.trials) == sorted("abcd" * 3)


def test_the_default_leaves_a_framework_that_has_nothing_to_add():
    problem = toys.guessing([toys.ERROR], frameworks=["good"])
    poor = Family("poor", Framework("poor"), "toy_family", {"guess": Range(5.0, 9.0)}, [{"guess": 5.0}])
    problem = dataclasses.replace(problem, families=[poor, *problem.families])
    runs = [toys.search(problem, iterations=10, strategy=name) for name in ("gain", "paper")]
    ours, theirs = (sum(trial.program.name == "poor" for trial in run.trials) for run in runs)
    assert ours == 1 < theirs


def test_a_model_that_only_a_slow_machine_kept_off_the_front_is_timed_again():
    from mathmo import pareto
    from mathmo.algorithm.retiming import retime

    objectives, true_seconds = [toys.ERROR, SECONDS], {1: 1.0, 2: 9.0, 3: 0.5, 4: 8.0}

    def on(worker, number, error):
        trial = toys.trial(number, error=error, seconds=true_seconds[number] * (10 if "slow" in worker else 1))
        return dataclasses.replace(trial, search=dataclasses.replace(trial.search, worker=worker))

    class Run(dict):
        baselines, picks = (), dict[str, str]()
        front = property(lambda self: pareto.front(objectives, list(self.values())))

    def again(trial):
        run[trial.id] = on("tcp://fast:1", trial.number, trial.scores["error"])
        return run[trial.id]

    trials = [on("tcp://fast:1", 1, 5), on("tcp://slow:1", 3, 4), on("tcp://slow:2", 4, 9), on("tcp://slow:1", 2, 9)]
    run = Run({trial.id: trial for trial in trials})
    run.objectives, machines = objectives, SimpleNamespace(timekeeper=lambda: "tcp://fast:1")
    study = SimpleNamespace(run=run, machines=machines, retime=again, history=lambda: History(objectives, run.values()))
    with ThreadPoolExecutor(1) as pool:
        retime(study, pool)
    assert [(trial.number, trial.scores["seconds"]) for trial in run.front] == [(3, 0.5)]
    assert run["low-4"].search.worker == "tcp://slow:2"
