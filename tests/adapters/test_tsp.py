import itertools
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import toys
from hypothesis import given, settings
from hypothesis import strategies as st

import mathmo
from mathmo import Infeasible, InputError, Instance
from mathmo.evaluation import machines_for, measure
from mathmo.registry import Registry
from mathmo.settings import Settings
from mathmo_adapters.tsp import problem as tsp
from mathmo_adapters.tsp.geometry import euclidean
from mathmo_adapters.tsp.programs import lin_kernighan

MATRIX = np.array([[0, 3, 4, 5], [3, 0, 5, 4], [4, 5, 0, 3], [5, 4, 3, 0]])


def read(text, name="map.csv"):
    Path(name).write_text(text)
    return tsp.read(name)


def shortest(distances):
    orders = np.array([(0, *rest) for rest in itertools.permutations(range(1, len(distances)))])
    return distances[orders, np.roll(orders, -1, axis=1)].sum(axis=1).min()


def test_published_tours_score_their_published_optima(public_data):
    published = pd.read_csv(public_data / "tsp/optima.csv").set_index("name")
    checked = 0
    for name, row in published.iterrows():
        instance = tsp.read(public_data / f"tsp/{name}.tsp")
        assert len(instance.inputs["distances"]) == row["cities"]
        if instance.optimum is not None:
            assert instance.optimum == row["optimum"]
            checked += 1
        elif row["cities"] < 200:  # no tour is published, so finding one of that length shows the distances are right
            assert tsp.length(instance, lin_kernighan.solve(**instance.inputs, kicks_per_city=100)) == row["optimum"]
    assert checked == 11


@pytest.mark.parametrize(
    ("layout", "numbers"),
    [
        ("FULL_MATRIX", "99 3 4 5 3 99 5 4 4 5 99 3 5 4 3 99"),
        ("UPPER_ROW", "3 4 5 5 4 3"),
        ("LOWER_COL", "3 4 5 5 4 3"),
        ("LOWER_ROW", "3 4 5 5 4 3"),
        ("UPPER_DIAG_ROW", "0 3 4 5 0 5 4 0 3 0"),
        ("LOWER_DIAG_ROW", "0 3 0 4 5 0 5 4 3 0"),
        ("UPPER_DIAG_COL", "0 3 0 4 5 0 5 4 3 0"),
    ],
)
def test_tsplib_matrices(layout, numbers):
    text = (
        f"DIMENSION : 4\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: {layout}\nEDGE_WEIGHT_SECTION\n{numbers}\nEOF"
    )
    np.testing.assert_array_equal(read(text, "map.tsp").inputs["distances"], MATRIX)


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n0,0\n3,0\n0,4\n3,4\n",
        "City;Y;X\nA;0;0\nB;0;3,0\nC;4;0\nD;4;3\n",
        "id,x,y,demand\n1,0,0,5\n2,3,0,5\n3,0,4,5\n4,3,4,5\n",
        "0 0\n3 0\n0 4\n3 4\n",
        "1,0,0\n2,3,0\n3,0,4\n4,3,4\n",
        "A,0,0\nB,3,0\nC,0,4\nD,3,4\n",
        "0,3,4,5\n3,0,5,4\n4,5,0,3\n5,4,3,0\n",
        pd.DataFrame(MATRIX).to_csv(),
        pd.DataFrame(MATRIX).to_csv(index=False),
        pd.DataFrame(MATRIX, list("ABCD"), list("ABCD")).to_csv(),
        pd.DataFrame(MATRIX, list("ABCD"), list("ABCD")).to_csv(index=False),
        pd.DataFrame(MATRIX, list("ABCD"), list("ABCD")).to_csv(header=False),
        pd.DataFrame(MATRIX, list("ABCD"), list("ABCD"))[list("DCAB")].to_csv(),
        pd.DataFrame(MATRIX, range(1, 5), range(1, 5)).to_csv(index_label="from/to"),
        ",A,B,C,D\nA,-,3,4,5\nB,,-,5,4\nC,,,-,3\nD,,,,-\n",
        "B,A,notes,C,D,city\n3,0,x,4,5,a\n0,3,x,5,4,b\n5,4,x,0,3,c\n4,5,x,3,0,d\n",
        "0\n3,0\n4,5,0\n5,4,3,0\n",
        "from,to,distance\nA,B,3\nA,C,4\nA,D,5\nB,C,5\nB,D,4\nD,C,3\n",
        "dimension: 4\nedge_weight_type: euc_2d\nnode_coord_section\n1 0 0\n2 3 0\n4 3 4\n3 0 4\n",
    ],
)
def test_every_way_to_write_one_map(text):
    name = "map.txt" if "section" in text else "map.csv"
    np.testing.assert_array_equal(read(text, name).inputs["distances"], MATRIX)


def test_latitude_and_longitude_give_great_circles():
    distances = read("Longitude,Latitude\n0,0\n90,0\n0,90\n-180,0\n").inputs["distances"]
    assert distances[0].tolist() == pytest.approx([0, 10007.56, 10007.56, 20015.11], abs=0.01)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,y\n0,0\n1,\n2,2\n", "row 3, column 'y': the value is missing"),
        ("x,y\n0,0\n1,1\n", "at least 3"),
        ("x,y\n" + "1,2\n" * 5001, "limit is 5,000"),
        ("a,b\n0,0\n1,1\n2,2\n", "needs columns named x and y"),
        ("lat,lon\n0,0\n100,1\n2,2\n", "row 3"),
        ("0,1,2\n1,0,-1\n2,1,0\n", "from 2 to 3 is -1"),
        ("from,to,cost\nA,B,1\nB,C,1\n", "from A to C is missing"),
        ("from,to,cost\nA,B,1\nB,C,1\nA,B,2\n", "two distances from A to B"),
        ("DIMENSION: 999999\nEDGE_WEIGHT_TYPE: EUC_2D\n", "limit is 5,000"),
        ("DIMENSION: 3\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n1 0 0\n2 1 1\n", "needs 9 numbers"),
        ("DIMENSION: 3\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n1 0 0\n2 1 x\n3 1 1", "'x'"),
        ("TYPE: CVRP\nEDGE_WEIGHT_TYPE: EUC_2D\n", "CVRP"),
    ],
    ids=lambda value: value[:25],
)
def test_a_bad_map_is_explained(text, message):
    with pytest.raises(InputError, match=message):
        read(text, "map.txt")


@given(st.data())
def test_a_damaged_tsplib_file_gives_a_map_or_a_clear_error(data):
    text = "TYPE: TSP\nDIMENSION: 3\nEDGE_WEIGHT_TYPE: GEO\nNODE_COORD_SECTION\n1 0 0\n2 1.5 1\n3 2 0\nEOF\n"
    start = data.draw(st.integers(0, len(text)))
    text = text[:start] + data.draw(st.text("9e-. \n:Xnaif", max_size=4)) + text[start + data.draw(st.integers(0, 9)) :]
    try:
        assert np.isfinite(read(text, "map.tsp").inputs["distances"]).all()
    except InputError as error:
        assert "map.tsp" in str(error)


@pytest.mark.parametrize(
    "tour", [[0, 1, 2], [0, 1, 2, 2], [1, 2, 3, 4], [0, 1, 2, -1], [0, 1, 2, 2.5], [[0, 1, 2, 3]], "0123"]
)
def test_what_is_no_tour_is_infeasible(tour):
    with pytest.raises(Infeasible):
        tsp.check(Instance({"distances": MATRIX}), tour)


@settings(max_examples=150)
@given(st.integers(3, 8), st.sampled_from(["plane", "grid", "one-way"]), st.integers(0, 10**6))
def test_lin_kernighan_finds_the_optimum_of_a_small_map(cities, shape, seed):
    rng = np.random.default_rng(seed)
    points = rng.integers(0, 3, (cities, 2)).astype(float) if shape == "grid" else rng.random((cities, 2))
    distances = rng.random((cities, cities)) if shape == "one-way" else euclidean(points)
    instance = Instance({"distances": distances})
    tour = tsp.check(instance, lin_kernighan.solve(distances, kicks_per_city=50, neighbours=7, heat=3, seed=seed))
    assert tsp.length(instance, tour) == pytest.approx(shortest(distances))


@pytest.mark.parametrize("shape", ["plane", "one-way"])
def test_every_family_and_baseline_gives_tours_and_proofs_are_true(shape):
    rng = np.random.default_rng(1)
    matrices = [euclidean(rng.random((n, 2))) if shape == "plane" else rng.random((n, n)) for n in (3, 4, 8)]
    maps = [Instance({"distances": matrix, "coordinates": None}) for matrix in [*matrices, np.zeros((6, 6))]]
    problem, registry = mathmo.Problem("maps", "", tsp.KIND, maps), Registry()
    programs = registry.baselines(problem)
    for family in registry.families(problem):
        programs += [
            family.program({}),
            family.program({name: axis.sample(rng) for name, axis in family.space.items()}),
        ]
    optima, proofs = np.array([shortest(each.inputs["distances"]) for each in maps]), 0
    with machines_for(problem, registry, Settings()) as runner:
        for program in programs:
            result = measure(program, problem, maps, runner).result
            assert result.status == "ok", (program.name, program.settings, result.error)
            assert np.array(result.scores.by_instance["length"])[result.proved] == pytest.approx(
                optima[result.proved], rel=1e-5
            )
            proofs += sum(result.proved)
    assert proofs >= 2 * len(maps)


def test_a_users_map_from_run_to_solution_and_standalone_code():
    points = np.random.default_rng(2).random((25, 2)).round(3)
    frame = pd.DataFrame({"name": ["=cmd()", *(f"P{n}" for n in range(24))], "x": points[:, 0], "y": points[:, 1]})
    frame.to_csv("map.csv", index=False)
    frame[:12].to_csv("other.csv", index=False)
    toys.command("run", "tsp", "map.csv", "--iterations", 7, "--out", "run")
    trials = toys.shown("run")["trials"]
    assert {trial["status"] for trial in trials} == {"ok"}
    assert len({trial["framework"] for trial in trials}) == 6
    assert all(trial["test_scores"] is None and trial["gap"] >= 0 for trial in trials)

    toys.command("apply", "run", "map.csv", "-o", "tour.csv")
    tour = pd.read_csv("tour.csv")
    assert (sorted(tour["city"]), tour["name"][0]) == (list(range(25)), "'=cmd()")
    assert tour["to_next"].sum() == pytest.approx(min(trial["scores"]["length"] for trial in trials))
    assert toys.command("apply", "run", "other.csv").stdout.count("\n") == 13
    assert "overwrite" in toys.command("apply", "run", "other.csv", "-o", "other.csv", status=2).stderr

    toys.command("export", "run", "--model", "lin-kernighan-1", "-o", "model.py")
    np.save("distances.npy", euclidean(points))
    script = (
        "import sys; sys.modules['mathmo'] = sys.modules['mathmo_adapters'] = None\n"
        "import model, numpy as np; d = np.load('distances.npy')\n"
        "t = model.solve(d, None); print(d[t, np.roll(t, -1)].sum())"
    )
    length = float(subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout)
    assert length == pytest.approx(mathmo.open_run("run")["lin-kernighan-1"].scores["length"])
