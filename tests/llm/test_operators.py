import dataclasses
import itertools
import json
import math
import re
from pathlib import Path

import numpy as np
import pytest
import toys
from scripted import Scripted, completion, error, guesser, last_guess, written

import mathmo
from mathmo import InputError, Instance, Kind, Objective, Problem

BREVITY = Objective("brevity", "max", criterion="It is short.")


def test_an_llm_adds_to_the_front_of_the_families(server, search):
    run = search(families=True, iterations=4, hint="Try {{ round }} numbers.", bounds={"error": 0.6})
    alone = toys.search(toys.guessing(), iterations=4, bounds={"error": 0.6})
    assert [trial.scores for trial in run.trials[:4]] == [trial.scores for trial in alone.trials]
    assert [trial.program.origin for trial in run.trials[4:]] == ["llm"] * 4
    assert any(
        "A starting point" in each["task"] and "Guesses a number" in each["task"] for each in server.asked("program")
    )
    (opening,) = {request["messages"][0]["content"] for request in server.requests}
    assert "Try {{ round }} numbers." in opening
    assert "worse than 0.6" in opening
    assert run.as_json()["operators"]["proposer"] == "built-in and LLM scripted"


def test_frameworks_are_merged_and_each_iteration_has_three_candidates(server, search):
    run = search(iterations=4)
    assert (len(server.asked("framework")), len(server.asked("program"))) == (5, 12)
    assert len({trial.program.framework for trial in run.trials}) == 2
    assert run.usage.requests == len(server.requests)
    assert run.usage.tokens == 120 * len(server.requests)
    assert not any("n" in request for request in server.requests)


def test_a_stalled_front_brings_a_new_framework(server, search):
    usual = server.framework
    server.framework = lambda r: (
        '{"modeling_framework": "Fresh idea"}' if "stopped improving" in r["task"] else usual(r)
    )
    worse = itertools.count(1)
    server.program = lambda request: written(guesser(-next(worse)))
    run = search(iterations=11, candidates=1)
    assert "Fresh idea" in {trial.program.framework for trial in run.trials}


def test_the_surrogate_picks_the_best_candidate_and_its_error_is_recorded(server, search):
    count = itertools.count(1)
    server.program = lambda request: written(
        guesser(next(count) / 100 if "gap" in request["task"] else 9 + next(count))
    )
    server.estimate = lambda request: json.dumps({"size": last_guess(request["task"])})
    run = search(toys.guessing([toys.SIZE]), iterations=6)
    screened = [trial for trial in run.trials if trial.predicted]
    assert len(server.asked("estimate")) == 9 * len(screened) > 0
    for trial in screened:
        rivals = [reply for reply in run.store.exchanges() if reply["key"][:2] == ["program", trial.number]]
        assert trial.scores["size"] == max(last_guess(json.dumps(each["reply"])) for each in rivals)
    assert run.surrogate_errors("llm")["size"] == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize(
    ("estimate", "warning"),
    [
        (lambda request: "Hard to say.", "no usable estimates"),
        (lambda request: error(500, "Oops"), "no usable estimates"),
        (lambda request: '{"error": 0.2, "size": 0.2}', "no better than chance"),
        (lambda request: json.dumps({"error": 1 - abs(last_guess(request["task"]) - 0.3), "size": 0}), "than chance"),
    ],
)
def test_the_search_goes_on_without_a_useless_surrogate(server, search, estimate, warning):
    server.estimate = estimate
    run = search(iterations=14, estimates=1)
    assert [trial.status for trial in run.trials] == ["ok"] * 14
    assert warning in run.warnings[0]
    assert not run.trials[-1].predicted


def test_a_failure_is_repaired_with_its_error(server, search):
    server.program = lambda request: written("def solve(target):\n    return target.nothing")
    (trial,) = search(iterations=1).trials
    assert (trial.status, trial.repairs) == ("ok", 1)
    assert "has no attribute 'nothing'" in server.asked("repair")[0]["task"]


def test_repairs_and_failing_frameworks_are_capped(server, search):
    count = itertools.count()
    server.framework = lambda request: "No idea."
    server.program = server.repair = lambda request: written(f"def solve(target): return {next(count)} / 0")
    run = search(iterations=20, candidates=1)
    assert {(trial.status, trial.repairs) for trial in run.trials} == {("error", 3)}
    assert len(server.asked("repair")) == 3 * len(run.trials) <= 3 * 6


def test_dependencies_are_checked_and_never_installed(server, search):
    server.program = server.repair = lambda request: written(guesser(1), ["left-pad==1.0"])
    (trial,) = search(iterations=1).trials
    assert trial.status == "forbidden"
    assert "left_pad" in server.asked("repair")[0]["task"]


def test_prompts_do_not_grow_with_the_run(server, search):
    search(iterations=45, estimates=0, candidates=1)
    sizes = [len(request["task"]) for request in server.asked("program")]
    assert max(sizes[35:]) < 1.25 * max(sizes[:30])


def test_requests_overlap():
    with Scripted(delay=0.1) as server:
        toys.search(toys.guessing(), llm="scripted", base_url=server.url, families=False, iterations=4, requests=7)
    assert server.most_at_once == 7


def prefers_small_guesses(request):
    a, b = map(float, re.findall(r"return ([\d.]+)", request["task"]))
    return "A" if a < b else "B"


def test_the_judge_scores_against_a_fixed_reference_set_in_both_orders(server, search):
    server.judge = prefers_small_guesses
    server.program = lambda r, usual=server.program: usual(r).replace('"def', '"# the shortest of all\\ndef')
    problem = toys.guessing([toys.SIZE, BREVITY])
    run = search(problem, iterations=3)
    references = [last_guess(code) for code in run.header.references]
    assert len(references) == 3
    for trial in mathmo.resume(run.folder, problem, iterations=2, progress=False).trials:
        assert trial.scores["brevity"] == pytest.approx(np.mean(trial.scores["size"] < np.array(references)))
    assert len(server.asked("judge")) == 5 * 3 * 2 * 3
    assert not any("shortest of all" in request["task"] for request in server.asked("judge"))
    assert run.operators["judge"] == "LLM scripted"


def test_probabilities_replace_votes_and_a_liking_for_first_place_cancels(server, search):
    options = [{"token": "A", "logprob": math.log(0.9)}, {"token": "B", "logprob": math.log(0.1)}]
    server.judge = lambda request: completion("A", logprobs={"content": [{"token": "A", "top_logprobs": options}]})
    (trial,) = search(toys.guessing([toys.SIZE, BREVITY]), iterations=1).trials
    assert trial.scores["brevity"] == trial.test_scores["brevity"] == pytest.approx(0.5)
    assert len(server.asked("judge")) == 6


def test_no_verdict_is_a_failure_and_not_a_score(server, search):
    server.judge = lambda request: "Both are lovely."
    (trial,) = search(toys.guessing([toys.SIZE, BREVITY]), iterations=1).trials
    assert (trial.status, trial.scores) == ("unusable", {})


def test_without_llm_nothing_is_sent_even_with_a_key(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-planted")
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    assert toys.search(toys.guessing(), iterations=2).front
    with pytest.raises(InputError, match="--llm"):
        toys.search(toys.guessing([BREVITY]))
    with pytest.raises(InputError, match="--llm MODEL or one family"):
        toys.search(dataclasses.replace(toys.guessing(), families=()))
    with pytest.raises(InputError, match="--llm"):
        toys.search(toys.guessing(), base_url=server.url)
    assert not server.requests


LEAKS = [
    "raise ValueError(rows, names, level, table)",
    "return int(names[0])",
    "raise type(names[0], (Exception,), {})()",
    "raise type('x' + str(level), (Exception,), {})()",
    "import sys; sys.exit(names[0])",
    "import os; os._exit(int(level) % 256)",
    "return names[0]",
    "return rows",
    "__import__(names[0])",
    "if len(set(names)) > 1: raise KeyError(list(table))",
    "import os; raise ValueError(os.environ)",
]


@pytest.mark.parametrize("leak", LEAKS)
def test_no_value_and_no_key_leaves_through_an_error(server, search, monkeypatch, leak):
    def score(instance, output):
        if not isinstance(output, float):
            raise mathmo.Infeasible(f"{output} is not {instance.answers}")
        return output

    monkeypatch.setenv("OPENAI_API_KEY", key := "sk-planted-key-123")
    inputs = {
        "rows": np.array([7654.321, 8765.25]),
        "names": ["Zebedee", "Quillon"],
        "level": 97531,
        "table": {"Yorick": 1},
    }
    instance = Instance(inputs, answers=86420.5, name="Xanthe")
    kind = Kind("secret", "solve(rows, names, level, table)", [Objective("size", "max", score)])
    count = itertools.count()
    server.program = server.repair = lambda r: written(
        f"def solve(rows, names, level, table):\n    {leak}  # {next(count)}"
    )
    run = search(Problem("secret", "Private.", kind, [instance], notes=["Wystan"]), candidates=1)
    assert server.asked("repair")
    sent = json.dumps([request["messages"] for request in server.requests])
    assert "rows: numpy array of float64, shape 2" in sent
    assert not re.search("7654|8765|Zebedee|Quillon|97531|status 251|Yorick|86420|Xanthe|Wystan|planted", sent)
    assert {request["key"] for request in server.requests} == {f"Bearer {key}"}
    assert not any(key.encode() in file.read_bytes() for file in run.folder.rglob("*") if file.is_file())


def test_the_knapsack_example_runs_from_the_command_line(server):
    greedy = "def solve(v, w, c):\n    return [i for i in range(len(v)) if w[: i + 1].sum() <= c]\n"
    server.program = lambda request: f"Here:\n```python\n{greedy}```"
    example = Path(__file__).parents[2] / "examples/knapsack.py"
    done = toys.command(
        "run", example, "--llm", "scripted", "--base-url", server.url, "--iterations", 2, "--prices", 1, 5
    )
    assert (
        "LLM scripted: 1 of 2 programs work, 1 on the front. Used 11 requests, 1,320 tokens, cost 0.0022."
        in done.stdout
    )
    assert "repeated earlier programs" in done.stdout
    assert "tokens" in done.stderr
