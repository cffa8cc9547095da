"""The protocol against a real server, named by MATHMO_BASE_URL and MATHMO_MODEL. Any model will do, however weak."""

import os
import threading
from pathlib import Path

import pytest
import toys

import mathmo
from mathmo.llm.chat import Chat, Question
from mathmo.llm.prompting import schema
from mathmo.settings import Settings
from mathmo.store import Store

URL, MODEL = os.environ.get("MATHMO_BASE_URL"), os.environ.get("MATHMO_MODEL", "local")
pytestmark = pytest.mark.skipif(not URL, reason="set MATHMO_BASE_URL to an OpenAI-compatible server")


def test_schemas_token_probabilities_and_usage(tmp_path):
    chat = Chat(Settings(llm=MODEL, base_url=URL, reply_tokens=60), Store(tmp_path), threading.Event())

    def saying(text):
        return lambda brevity: [{"role": "user", "content": text}]

    try:
        structured, letter = chat.ask(
            [
                Question(("sum",), saying('Give 2 + 2 as JSON: {"sum": ...}'), schema(sum="integer")),
                Question(("letter",), saying("Reply with the single letter A."), logprobs=True),
            ]
        )
    finally:
        chat.close(patiently=False)
    assert "sum" in structured.fields("sum")
    assert letter.text
    assert all(token["top_logprobs"][0]["logprob"] <= 0 for token in letter.tokens)
    assert chat.ledger.usage.tokens > 0


def test_a_run_ends_in_a_truthful_summary():
    example = Path(__file__).parents[2] / "examples/knapsack.py"
    budget = "--iterations", 2, "--frameworks", 2, "--candidates", 2, "--timeout", 5
    tokens = os.environ.get("MATHMO_REPLY_TOKENS", 300)
    process = toys.start(
        "run", example, "--llm", MODEL, "--base-url", URL, *budget, "--reply-tokens", tokens, "--out", "run"
    )
    summary, errors = process.communicate(timeout=1500)
    run = mathmo.open_run("run")
    working = sum(trial.ok for trial in run.trials)
    assert (process.returncode, run.header.finished) == (0 if working else 1, True), errors
    assert f"{working} of 2 programs work" in summary
    assert f"{run.usage.tokens:,} tokens" in summary
    assert all(trial.ok or (trial.search.error and not trial.scores) for trial in run.trials)
