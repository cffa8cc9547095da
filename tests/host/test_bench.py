import dataclasses
import json
import re
from pathlib import Path

import numpy as np
import pytest
import toys
from scripted import Scripted

import mathmo
from mathmo import InputError, Objective, Stopped, pareto
from mathmo.experiments.judging import permutation_entropy
from mathmo.experiments.results import markdown_table
from mathmo.experiments.tables import Estimate

PERFECT = toys.program("def solve(target): return 0.3", "perfect", origin="baseline")
POOR = toys.program("def solve(target): return -9", "poor", origin="baseline")
BREVITY = Objective("brevity", "max", criterion="It is short.")


def bench(problem=None, **options):
    usual = {"strategies": ["gain", "paper", "naive"], "seeds": 2, "iterations": 6, "out": "b", "progress": False}
    return mathmo.bench(problem or toys.guessing(), **usual | options)


def runs():
    return {folder.name: mathmo.open_run(folder) for folder in sorted(Path("b/guess").glob("*-[0-9]"))}


def test_the_tables_follow_from_the_runs_on_one_scale_without_baselines():
    tables = bench(toys.guessing(baselines=[PERFECT, POOR])).tables
    scores = {name: [trial.scores for trial in run.trials] for name, run in runs().items()}
    pooled = [each for some in scores.values() for each in some]
    scale = pareto.Scale([toys.ERROR, toys.SIZE], pooled)
    volumes = {name: pareto.hypervolume(scale.to_unit(each)) / 1.21 for name, each in (scores | {"": pooled}).items()}
    assert len(pooled) == 36
    for row in tables["Hypervolume by strategy"]:
        mean = np.mean([volumes[f"{row['Strategy']}-{seed}"] for seed in (0, 1)])
        assert (row["Hypervolume"].value, row["Regret"]) == pytest.approx((mean, volumes[""] - mean))
    assert {row["Baseline"]: row["gain"] for row in tables["Baselines"]}["poor"] == 2
    assert tables["Screening"][0]["Steps"] == 8
    alone = toys.search(toys.guessing(), iterations=6, strategy="paper", seed=1)
    assert [trial.scores for trial in alone.trials] == scores["paper-1"]
    pictures = re.findall(r"!\[.*?\]\((.*?)\)", Path("b/results.md").read_text())
    assert len(pictures) == 5
    assert all("<svg" in Path("b", name).read_text() for name in pictures)


def test_a_killed_benchmark_goes_on_and_can_be_extended():
    arguments = ["bench", toys.problem_file("nap=0.05"), "--strategies", "paper,MEoH", "--out", "b", "--seeds"]
    process = toys.start(*arguments, 2, "--iterations", 4)
    toys.wait_until(lambda: len(list(Path("b").glob("*/*/trials/*.json"))) >= 6)
    process.kill()
    process.communicate()
    before = {file: file.read_bytes() for file in Path("b").glob("*/*/trials/*.json")}
    assert "| guess | meoh |" in toys.command(*arguments, 3, "--iterations", 5).stdout
    assert [run.iterations for run in runs().values()] == [5] * 6
    assert all(file.read_bytes() == before[file] for file in before)
    assert "is done" not in toys.command(*arguments, 2, "--iterations", 3).stderr
    assert np.shape(json.loads(Path("b/results.json").read_text())["hypervolumes"]["guess"]["paper"]) == (2, 4)


def test_a_shared_program_counts_on_every_runs_clock():
    bench(toys.guessing(nap=0.3), iterations=2, jobs=1, strategies="paper")
    first, second = runs().values()
    assert [trial.scores for trial in first.trials] == [trial.scores for trial in second.trials]
    assert min(first.elapsed, second.elapsed) > 0.6


def test_with_an_llm_all_runs_share_one_reference_set_and_one_cap():
    problem = toys.guessing([toys.ERROR, BREVITY])
    with Scripted() as server:
        server.judge = lambda request: "AB"[sum(request["task"].encode()) % 2]
        options = {"llm": "scripted", "base_url": server.url, "iterations": 4, "estimates": 0, "reply_tokens": 100}
        with pytest.raises(Stopped, match="cap of 25,000"):
            bench(problem, max_tokens=25_000, **options)
        assert len(runs()) > 1
        assert 120 * len(server.requests) <= 25_000
        results = bench(problem, **options)
    assert len({tuple(run.header.references) for run in runs().values()}) == 1
    assert {trial.program.origin for run in runs().values() for trial in run.trials} == {"llm"}
    assert np.shape(json.loads(Path("b/guess/judge.json").read_text())) == (12, 4)
    assert "The LLM is scripted" in results.to_markdown()
    with pytest.raises(InputError, match="begun with"):
        bench()


def test_runs_that_find_nothing_still_give_tables():
    problem = toys.guessing(frameworks=["only"])
    broken = dataclasses.replace(problem.families[0], space={}, fixed={"shape": "broken"})
    rows = bench(dataclasses.replace(problem, families=[broken])).tables["Hypervolume by strategy"]
    assert [row["Hypervolume"].value for row in rows] == [0, 0, 0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"strategies": "papr"}, "Did you mean 'paper'"),
        ({"seeds": 0}, "seeds=0"),
        ({"iterations": 0}, "at least one"),
        ({"time": 5}, "no setting 'time'"),
        ({"out": "."}, "holds other files"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(options, message):
    Path("results.md").write_text("mine")
    with pytest.raises(InputError, match=message):
        bench(**options)
    assert [file.name for file in Path().iterdir()] == ["results.md"]


def test_permutation_entropy_of_bandt_and_pompes_example():
    series = np.array([[4, 7, 9, 10, 6, 11, 3]]).T
    assert permutation_entropy([series]) * np.log2(6) == pytest.approx(1.522, abs=1e-3)
    assert permutation_entropy([np.arange(9.0)[:, None]]) == 0
    assert permutation_entropy([np.arange(9.0)]) is None


def test_intervals_cover_the_mean_95_times_in_100():
    estimates = map(Estimate.of, np.random.default_rng(0).normal(size=(1000, 4)))
    assert np.mean([each.low < 0 < each.high for each in estimates]) == pytest.approx(0.95, abs=0.02)


def test_a_name_stays_text_in_a_table():
    assert markdown_table(["a"], [["x | <b>\n[y](z)"]]).splitlines()[-1] == r"| x \| \<b> \[y](z) |"
