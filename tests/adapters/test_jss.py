import itertools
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
from mathmo_adapters.jss import problem as jss
from mathmo_adapters.jss.programs import bound, shop, tabu

SMALL = Instance({"machines": np.array([[0, 1], [1, 0]]), "durations": np.array([[3, 2], [4, 1]])})


def read(text, name="shop.txt"):
    Path(name).write_text(text)
    return jss.read(name)


def awkward(seed, jobs=3, steps=3):
    """With repeated machines, empty operations and sometimes fractions."""
    rng = np.random.default_rng(seed)
    durations = rng.integers(0, 9, (jobs, steps)) * (0.1 if seed % 2 else 1)
    durations[0, 0] = 1
    return Instance({"machines": rng.integers(0, 3, (jobs, steps)), "durations": durations})


def optimum(instance):
    machines, durations = instance.inputs.values()
    best = np.inf
    for turns in set(itertools.permutations(np.nonzero(durations)[0].tolist())):
        steps = [iter(np.flatnonzero(row)) for row in durations]
        job_free, machine_free = [0] * len(durations), [0] * 3
        for job in turns:
            step = next(steps[job])
            end = max(job_free[job], machine_free[machines[job, step]]) + durations[job, step]
            job_free[job] = machine_free[machines[job, step]] = end
        best = min(best, max(job_free))
    return best


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("shop", "2 2\n0 3 1 2\n1 4 0 1\n"),
        (
            "shop.txt",
            " +++\n instance tiny\n Made-up 2x2 instance (Table 1)\n # 1 2\n\n 2\t2\n 1 3 2 2\n\n 2 4 1 1\n +++\n",
        ),
        ("shop.txt", "Nb of jobs, Nb of Machines, Time seed\n 2 2 84 39 6 6\nTimes\n3 2\n4 1\nMachines\n1 2\n2 1\n"),
        ("shop.csv", "job,machine,duration\nA,saw,3\nB,drill,4\na,Drill.,2\nB,SAW,1\n"),
        ("shop.txt", "Job\tMachine\tDuration\n1\t0\t3\n1\t1\t2\n2\t1\t4\n2\t0\t1\n"),
        ("shop.csv", "Job ID;Step;Machine;Duration (min)\n1;20;2;2,0\n2;10;2;4\n1;10;1;3\n2;20;1;1\n"),
        ("shop.csv", "0,0,3\n0,1,2\n1,1,4\n1,0,1\n"),
    ],
)
def test_every_way_to_write_one_shop(name, text):
    assert read(text, name).fingerprint == SMALL.fingerprint


def test_public_files_equal_the_bundled_instances_and_get_their_optima(public_data):
    for name, row in pd.read_csv(public_data / "jss/optima.csv").set_index("name").iterrows():
        assert jss.read(public_data / "jss" / name).optimum == row["optimum"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("shop", "2 2\n0 3 1 2\n", "its 2 jobs need one each"),
        ("shop", "2 2\n0 3 1 2\n1 4 0\n", "line 3: expected 4 numbers"),
        ("shop", "2 2\n0 3 1 2\n7 4 0 1\n", "line 3: there is no machine 7"),
        ("shop", "2 2\n0 3 1 2\n1 -4 0 1\n", "negative"),
        ("shop", "99999 20\n", "limit is 10,000"),
        ("shop", "hello", "no job shop"),
        ("shop", "1 1\n0 3\n1 1\n0 4\n", "2 instances"),
        ("shop.csv", "job,machine\n1,1\n2,2\n", "no column named 'duration'"),
        ("shop.csv", "job,machine,duration\n1,,3\n2,1,3\n", "row 2, column 'machine'"),
        ("shop.csv", "job,step,machine,duration\n1,1,a,3\n1,1,b,3\n", "twice"),
    ],
)
def test_a_bad_shop_is_explained(name, text, message):
    with pytest.raises(InputError, match=message):
        read(text, name)


@given(st.text("0123 \n-.x#", max_size=30))
def test_any_text_gives_a_shop_or_a_clear_error(text):
    try:
        assert read("2 1\n" + text).inputs["durations"].min() >= 0
    except InputError as error:
        assert "shop.txt" in str(error)


@pytest.mark.parametrize(
    "starts",
    [[[0, 2], [9, 20]], [[0, 3], [0, 4]], [[-1, 4], [0, 4]], [[0, np.nan], [0, 4]], [0, 4, 0, 4], [[1e30] * 2] * 2],
)
def test_what_is_no_schedule_is_infeasible(starts):
    assert jss.makespan(SMALL, jss.check(SMALL, [[0, 4], [0, 4]])) == 6
    with pytest.raises(Infeasible):
        jss.check(SMALL, starts)


@settings(max_examples=40)
@given(st.integers(0, 10**6))
def test_the_bound_and_tabu_search_enclose_the_optimum(seed):
    instance = awkward(seed, jobs=4, steps=2)
    made, best = shop.Shop(**instance.inputs), optimum(instance)
    assert bound.lower_bound(made) / made.scale <= best + 1e-9
    assert jss.makespan(instance, jss.check(instance, tabu.solve(**instance.inputs))) == pytest.approx(best)


@given(st.integers(0, 10**6), st.integers(1, 12), st.integers(1, 12))
def test_tabu_search_stays_feasible_when_jobs_revisit_machines(seed, jobs, steps):
    instance = awkward(seed, jobs, steps)
    starts = tabu.solve(**instance.inputs, moves_per_operation=30, patience=1, pool=3, seed=seed)
    assert jss.check(instance, starts).shape == (jobs, steps)


def test_every_family_and_baseline_gives_schedules_and_proofs_are_true():
    shops, rng = [awkward(seed, 4, 2) for seed in (2, 4, 6)] + [awkward(0, 1, 1)], np.random.default_rng(0)
    shops.append(awkward(3, 4, 2))
    problem, registry = mathmo.Problem("shops", "", jss.KIND, shops), Registry()
    programs = registry.baselines(problem)
    for family in registry.families(problem):
        programs += [
            family.program({}),
            family.program({name: axis.sample(rng) for name, axis in family.space.items()}),
        ]
    optima, provers = np.array(list(map(optimum, shops))), set()
    with machines_for(problem, registry, Settings()) as runner:
        for program in programs:
            result = measure(program, problem, shops, runner).result
            assert result.status == "ok", (program.name, program.settings, result.error)
            assert np.array(result.scores.by_instance["makespan"])[result.proved] == pytest.approx(
                optima[result.proved]
            )
            provers |= {program.name} if any(result.proved) else set()
    assert provers == {"tabu", "cp-sat", "cp-sat-tuned", "milp"}


def test_a_users_shop_from_run_to_schedule():
    Path("shop.csv").write_text("job,machine,duration\nA,saw,3\nB,drill,4.5\nA,drill,2\nC,saw,1\nB,saw,1\n")
    run = toys.search("jss", "shop.csv", iterations=2)
    schedule = run.apply("shop.csv")
    assert list(schedule.columns) == ["job", "operation", "machine", "duration", "start", "end"]
    assert schedule["job"].tolist() == list("ABACB")
    assert schedule["end"].max() == run.recommended.scores["makespan"] == 6.5
    assert run.gaps()[run.recommended.id] == 0


def test_the_default_problem_seals_other_instances():
    problem = mathmo.load_problem("jss")
    assert {"la12", "la26", "la27", "la34", "la35"} <= {instance.name for instance in problem.search}
    assert len({instance.fingerprint for instance in [*problem.search, *problem.test]}) == 20
