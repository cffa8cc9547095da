import itertools
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mathmo
from mathmo import Infeasible, InputError, Instance
from mathmo_plugin_vrp import problem as vrp
from mathmo_plugin_vrp.programs import iterated, milp, routing, ruin, savings, sweep

VRPLIB = (
    "NAME : tiny\nCOMMENT : made up: by us\nTYPE : CVRP\nDIMENSION : 4\nEDGE_WEIGHT_TYPE : EUC_2D\nCAPACITY : 10\n"
    "NODE_COORD_SECTION\n1 0 0\n2 3 0\n3 0 4\n4 3 4\nDEMAND_SECTION\n1 0\n2 4\n3 5\n4 6\nDEPOT_SECTION\n1\n-1\nEOF\n"
)


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(text, name="stops.csv", capacity=10):
    Path(name).write_text(text)
    return vrp.read(name, capacity)


def awkward(seed, stops):
    """Sometimes one-way, with fractions, and with stops that need nothing."""
    rng = np.random.default_rng(seed)
    distances = vrp.straight_lines(rng.integers(0, 9, (stops + 1, 2))) * (1 + (seed % 2) * rng.random((stops + 1,) * 2))
    unit = [1, 0.1, 1 / 3][seed % 3]
    demands = np.r_[0, rng.integers(0, 6, stops)] * unit
    return vrp.adopt(Instance({"distances": distances, "demands": demands, "capacity": 9.1 * unit}))


def optimum(instance):
    _, demands, capacity = instance.inputs.values()
    best = np.inf
    for order in itertools.permutations(range(1, len(demands))):
        for cuts in itertools.product([False, True], repeat=len(order) - 1):
            routes = np.split(order, np.flatnonzero(cuts) + 1)
            if all(demands[route].sum() <= capacity for route in routes):
                best = min(best, vrp.length(instance, routes))
    return best


@pytest.mark.skipif(not os.environ.get("MATHMO_DATA"), reason="set MATHMO_DATA to a folder of the public data files")
def test_published_routes_score_their_published_costs():
    solutions = sorted(Path(os.environ["MATHMO_DATA"], "vrp").glob("*.sol"))
    assert len(solutions) == 5
    for file in solutions:
        assert vrp.read(file.with_suffix(".vrp")).optimum == float(file.read_text().split()[-1])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("stops.vrp", VRPLIB.lower().replace("\n", "\r\n\r\n")),
        ("stops.csv", "x,y,demand\n0,0,0\n3,0,4\n0,4,5\n3,4,6\n"),
        ("stops.csv", "Stops\n\nName;X;Y;Demand (kg)\nA;3,0;0;4\nB;0;4;5\nDepot;0;0;\nC;3;4;6\n"),
        ("stops.csv", "stop,demand,O,A,B,C\nO,0,0,3,4,5\nA,4,3,0,5,4\nB,5,4,5,0,3\nC,6,5,4,3,0\n"),
    ],
)
def test_every_way_to_write_one_instance(name, text):
    assert read(text, name).fingerprint == read(VRPLIB, "clean.vrp", None).fingerprint


@pytest.mark.parametrize(
    ("name", "text", "capacity", "message"),
    [
        ("a.csv", "x,y,demand\n0,0,0\n3,0,4\n0,4,5\n", None, "--capacity"),
        ("a.csv", "x,y,demand\n0,0,1\n3,0,4\n0,4,5\n", 9, "needs one depot"),
        ("a.csv", "x,y,demand\n0,0,0\n3,0,\n0,4,5\n", 9, "row 3, column 'demand'"),
        ("a.csv", "x,y,demand\n0,0,0\n3,,1\n0,4,5\n", 9, "a.csv, row 3, column 'y'"),
        ("a.csv", "name,x,y,demand\nO,0,0,0\nA,3,0,4\nB,0,4,50\n", 9, "stop B needs 50"),
        ("a.csv", "x,y\n0,0\n3,0\n", 9, "no column named 'demand'"),
        ("a.vrp", VRPLIB.replace("CAPACITY", "DISTANCE : 9\nCAPACITY"), None, "has DISTANCE"),
        ("a.vrp", VRPLIB.replace("CAPACITY : 10\n", ""), None, "no CAPACITY"),
        ("a.vrp", VRPLIB.replace(": 4", ": 99999"), None, "limit is 2,000"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_is_explained(name, text, capacity, message):
    with pytest.raises(InputError, match=message):
        read(text, name, capacity)


@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(st.integers(0, len(VRPLIB)), st.text("9e-. \n:X", max_size=3), st.integers(0, 9))
def test_a_damaged_file_gives_an_instance_or_a_clear_error(start, inserted, removed):
    try:
        assert read(VRPLIB[:start] + inserted + VRPLIB[start + removed :], "a.vrp", None).inputs["capacity"] > 0
    except InputError as error:
        assert "a.vrp" in str(error)


@pytest.mark.parametrize(
    ("routes", "message"),
    [
        ([[1, 2]], "stop 3 is missed"),
        ([[1, 2], [3, 1]], "more than once"),
        ([[1, 2], [3, 4]], "stop 4 does not exist"),
        ([[0, 1, 2], [3]], "depot"),
        ([[1, 2], [3, -1]], "stop -1"),
        ([[1], [2, 3]], "route 1 is overloaded"),
        ([1, 2, 3], "list of routes"),
    ],
)
def test_bad_routes_are_infeasible(routes, message):
    instance = read(VRPLIB, "a.vrp")
    assert vrp.length(instance, vrp.check(instance, [[1, 3], [], [2]])) == 20
    with pytest.raises(Infeasible, match=message):
        vrp.check(instance, routes)


@settings(derandomize=True, deadline=None, database=None, max_examples=40)
@given(st.integers(0, 10**6), st.integers(1, 30))
def test_every_heuristic_gives_feasible_routes(seed, stops):
    instance = awkward(seed, stops)
    quick = {routing: {"solutions_per_stop": 0.2}, iterated: {"rounds": 2}, ruin: {}, savings: {}, sweep: {"starts": 3}}
    found = {module: vrp.check(instance, module.solve(**instance.inputs, **quick[module])) for module in quick}
    assert (
        vrp.length(instance, found[ruin])
        <= vrp.length(instance, savings.solve(**instance.inputs, neighbours=30)) + 1e-9
    )


@pytest.mark.parametrize("seed", range(6))
def test_the_milp_proves_the_optimum_and_ruin_and_recreate_finds_it(seed):
    instance = awkward(seed, 5)
    for module in (milp, ruin):
        assert vrp.length(instance, vrp.check(instance, module.solve(**instance.inputs))) == pytest.approx(
            optimum(instance)
        )
    assert milp.PROOF["optimal"]


def test_a_users_stops_from_run_to_routes():
    rng = np.random.default_rng(0)
    stops = pd.DataFrame({"x": rng.random(16), "y": rng.random(16), "demand": np.r_[0, rng.integers(1, 9, 15)]})
    run = mathmo.search("vrp", stops, capacity=20, iterations=7, progress=False)
    assert {trial.status for trial in run.trials} == {"ok"}
    assert len({trial.program.framework for trial in run.trials}) == 5
    routes = run.apply(stops)
    assert (sorted(routes["stop"]), routes["load"].max() <= 20) == (list(range(1, 16)), True)
    assert len(run.apply(stops[:9])) == 8
    for check in mathmo.checks_for("vrp", stops[:8], capacity=20):
        check()
