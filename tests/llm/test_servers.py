"""What real servers do, played by the scripted one."""

import itertools
import json
import signal
import time
from pathlib import Path

import pytest
import toys
from scripted import completion, error, written

import mathmo
from mathmo import InputError, Stopped


def statuses(run):
    return [trial.status for trial in run.trials]


@pytest.mark.parametrize(
    "mishap",
    [
        error(429, "Slow down."),
        error(503, "Loading the model."),
        (200, {"error": {"message": "Upstream failed.", "code": 502}}, {}),
        (200, {"choices": []}, {}),
        (200, b"<html>Sign in</html>", {}),
        (200, b'{"choices": [', {}),
        "hang up",
    ],
    ids=str,
)
def test_a_passing_fault_is_retried(server, search, mishap):
    turns = itertools.count()
    server.first = lambda request: mishap if next(turns) in (0, 8) else None
    assert statuses(search()) == ["ok", "ok"]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("temperature", "Unsupported value: 'temperature' does not support 0.7 with this model."),
        ("top_p", "`temperature` and `top_p` cannot both be specified for this model."),
        ("max_tokens", "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."),
        ("response_format", "json_schema is not supported."),
        ("top_p", "Bad request."),
    ],
)
def test_a_rejected_parameter_is_left_out_from_then_on(server, search, name, message):
    server.first = lambda request: error(400, message) if name in request else None
    assert statuses(search()) == ["ok", "ok"]
    assert sum(name in request for request in server.requests) <= 3
    assert all("max_tokens" in request or "max_completion_tokens" in request for request in server.requests)


def test_a_lower_limit_on_replies_is_learnt(server, search):
    server.first = lambda request: (
        error(400, "max_tokens is too large: 4096 at most") if request["max_tokens"] > 4096 else None
    )
    assert statuses(search()) == ["ok", "ok"]


def test_a_small_context_gets_shorter_prompts(server, search):
    def crowded(request):
        return len(json.dumps(request["messages"])) / 4 + request["max_tokens"] > 2048

    server.first = lambda request: (
        error(400, "This model's maximum context length is 2048.") if crowded(request) else None
    )
    assert statuses(search(iterations=5)) == ["ok"] * 5
    server.first = lambda request: error(400, "the request exceeds the available context size")
    with pytest.raises(Stopped, match="context is too small"):
        search()


def test_a_reasoning_model_gets_room_to_think(server, search):
    server.first = lambda request: completion(None, "length") if request["max_tokens"] < 3000 else None
    assert statuses(search()) == ["ok", "ok"]
    assert len(server.requests) < 20


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (completion(None, refusal="I will not."), "refused: 'I will not.'"),
        (completion(written("def solve(target): return 1")[:30], "length"), "cut off"),
        ("Travelling is nice.", "held no program"),
    ],
)
def test_replies_without_a_program_end_in_a_truthful_summary(server, reply, reason):
    server.program = lambda request: reply
    arguments = "--llm", "scripted", "--base-url", server.url, "--no-families", "--iterations", 2
    summary = toys.command("run", toys.problem_file(), *arguments, status=1).stdout
    assert "No model works" in summary
    assert "0 of 2 programs work" in summary
    assert reason in summary


@pytest.mark.parametrize(
    ("refusal", "message"),
    [
        (error(401, "Incorrect API key provided: sk-planted-key"), r"refused the key.*provided: \[key\]"),
        ((200, {"error": {"message": "No auth credentials", "code": 401}}, {}), "refused the key"),
        (error(404, "The model does not exist"), "no model 'scripted'"),
        (error(400, "scripted is not a valid model ID"), "no model 'scripted'"),
    ],
)
def test_a_wrong_key_or_model_fails_at_once_and_frees_the_folder(server, search, monkeypatch, refusal, message):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-planted-key")
    server.first = lambda request: refusal
    with pytest.raises(InputError, match=message):
        search(families=True, out="run")
    assert len(server.requests) == 1
    assert not Path("run").exists()


def test_an_empty_quota_is_not_retried(server, search):
    server.first = lambda request: error(429, "You exceeded your quota.", "insufficient_quota")
    with pytest.raises(Stopped, match="quota"):
        search()
    assert len(server.requests) == 1


def test_a_key_in_the_address_is_refused(search):
    with pytest.raises(InputError, match="OPENAI_API_KEY") as raised:
        search(base_url="http://me:secret@127.0.0.1:1/v1")
    assert "secret" not in str(raised.value)


def test_openai_needs_a_key(monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(InputError, match="Set OPENAI_API_KEY"):
        mathmo.evaluate(toys.guessing(), program=toys.program(""), llm="any")  # which never sends a request


def test_an_outage_costs_no_iteration_and_no_reply_is_paid_for_twice(server):
    answered, usual = [], server.program

    def dying(request):
        answered.append(request)
        return usual(request) if len(answered) <= 8 else error(503, "Gone.")

    server.program = dying
    arguments = "--llm", "scripted", "--base-url", server.url, "--no-families", "--iterations", 6, "--out", "run"
    assert "mathmo resume run" in toys.command("run", toys.problem_file(), *arguments, status=1).stderr
    before = statuses(mathmo.open_run("run"))
    assert set(before) == {"ok"}
    with Path("run/llm.jsonl").open("a") as log:
        log.write('{"key": ["cut sh')
    server.program, failed = usual, len(server.asked("program")) - 8
    toys.command("resume", "run")
    run = mathmo.open_run("run")
    assert statuses(run) == ["ok"] * 6
    assert (len(server.asked("framework")), len(server.asked("program")) - failed) == (5, 18)
    assert run.usage.tokens == 120 * (len(server.requests) - failed)


def test_ctrl_c_does_not_wait_for_a_slow_server(server):
    server.program = lambda request: time.sleep(100)
    process = toys.start("run", toys.problem_file(), "--llm", "scripted", "--base-url", server.url, "--no-families")
    toys.wait_until(lambda: server.asked("program"))
    process.send_signal(signal.SIGINT)
    errors = process.communicate(timeout=30)[1]
    assert (process.returncode, errors.splitlines()[-1][:20]) == (1, "mathmo: Interrupted.")


@pytest.mark.parametrize(
    ("cap", "usage", "limit"),
    [
        ({"max_tokens": 30_000}, {}, 30_000),
        ({"max_cost": 0.03, "prices": (1, 1)}, {}, 30_000),
        ({"max_cost": 3}, {"cost": 0.1}, 30_000),
    ],
)
def test_a_cap_stops_the_run_before_it_is_passed(server, search, cap, usage, limit):
    counted = {"prompt_tokens": 900, "completion_tokens": 100} | usage
    server.first = lambda request: completion(getattr(server, request["role"])(request), usage=counted)
    with pytest.raises(Stopped, match="could pass"):
        search(iterations=8, reply_tokens=200, out="run", **cap)
    assert limit * 0.7 < mathmo.open_run("run").usage.tokens == 1000 * len(server.requests) <= limit
    raised = {name: value * 99 for name, value in cap.items() if name != "prices"}
    assert mathmo.resume("run", toys.guessing(), progress=False, **raised).iterations == 8


def test_a_cost_cap_needs_a_cost(search):
    with pytest.raises(Stopped, match="--prices"):
        search(max_cost=1)
