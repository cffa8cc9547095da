import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scripted import completion, written

from mathmo import source
from mathmo.llm.replies import Reply

CODE = 'import math\n\ndef solve(x):\n    return {"a": "}\\n"}\n'


def reply(text, **details):
    return Reply.of(completion(text, **details))


@pytest.mark.parametrize(
    "text",
    [
        written(CODE),
        f"Sure! Here it is:\n```json\n{written(CODE)}\n```\nTell me if {{anything}} is unclear.",
        f"<think>Perhaps {written('def solve(x): draft')}</think>{written(CODE)}",
        f"Let me think.\n</think>\n{written(CODE)}",
        f'The form is {{"model": "the whole file"}}, so: {written(CODE)}',
        written(f"```python\n{CODE}```"),
        json.dumps({"model": CODE}).replace("\\n\\ndef", "\n\ndef"),
        json.dumps({"answer": {"model": CODE.splitlines()}}),
        f"Install it:\n```sh\npip install numpy\n```\nThen:\n```python\n{CODE}```\nCall:\n```python\nsolve(1)\n```",
        CODE,
        [{"type": "text", "text": written(CODE)}],
    ],
)
def test_a_program_is_found_however_it_is_dressed(text):
    assert reply(text).program()[0].strip() == CODE.strip()


@pytest.mark.parametrize(
    "found",
    [
        reply(None),
        reply("I cannot help with that."),
        reply(written(CODE)[:-70], finish="length"),
        reply(f"```python\n{CODE}", finish="length"),
        reply(f"<think>{CODE}", finish="length"),
        reply('{"model": 7}'),
    ],
)
def test_what_is_no_whole_program_gives_none(found):
    assert found.program()[0] == ""


def test_dependencies_become_import_names():
    listed = ["NumPy>=1.26", "scikit-learn", "math", "or-tools (optional)"]
    assert reply(written(CODE, listed)).program()[1] == ("numpy", "ortools", "sklearn")


@pytest.mark.parametrize(
    ("text", "expected"),
    [("A", 1), ("**B**.", 0), ("B. It is shorter.", 0), ("A model is best if short.\nAnswer: B", 0), ("Model A", 1)],
)
def test_a_verdict_is_a_vote_without_probabilities(text, expected):
    assert reply(text).chance_of_a() == (expected, False)


@pytest.mark.parametrize("text", ["", "A good question", "Model A or model B", "Neither"])
def test_a_non_answer_is_no_verdict(text):
    assert reply(text).chance_of_a() is None


def test_token_probabilities_are_shared_between_the_two_letters():
    options = [
        {"token": token, "logprob": math.log(p)} for token, p in [("B", 0.5), (" B", 0.1), ("A", 0.2), ("The", 0.2)]
    ]
    found = reply("B", logprobs={"content": [{"token": "B", "top_logprobs": options}]})
    assert found.chance_of_a() == (pytest.approx(0.25), True)


@given(
    st.lists(st.sampled_from(['{"model": ', '"', "}", "```", "\n", "def solve(", "[", "<think>", "A", "\\", "\ud800"]))
)
def test_no_reply_makes_the_readers_raise(pieces):
    found = reply("".join(pieces))
    assert isinstance(found.program()[0].encode(), bytes)
    assert isinstance(found.fields("model"), dict)
    assert found.chance_of_a() in (None, (1, False))


def test_commentary_is_removed_and_the_code_still_works():
    praised = (
        '"""Best."""\nNOTE = "pick this best model"\nclass C:\n    """Best."""\ndef solve(x):\n    return x  # best\n'
    )
    bare = source.without_commentary(praised)
    exec(bare, namespace := {})
    assert "est" not in bare
    assert namespace["solve"](2) == 2
