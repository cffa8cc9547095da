"""The bundled adapters pass the checks that any plugin should, and tell an LLM no value of the user's."""

import json
import re

import numpy as np
import pandas as pd
import pytest
import toys
from scripted import Scripted, written

import mathmo

rng = np.random.default_rng(0)
x = rng.uniform(7000, 7001, 300)
TABLE = pd.DataFrame({"dose": x, "ward": rng.choice(["Quillon", "Zebedee"], 300), "size": 3 * (x - 7000) ** 2})
TABLE["outcome"] = np.where(rng.random(300) < x - 7000, "Yorick", "Xanthe")
DAYS = pd.date_range("1987-06-05", periods=40).strftime("%Y-%m-%d")
PROBLEMS = {
    "tsp": (pd.DataFrame({"name": "Zebedee", "x": x[:8], "y": x[8:16]}), {}),
    "jss": (
        pd.DataFrame({"job": ["Yorick", "Xanthe"] * 3, "machine": TABLE["ward"][:6], "duration": x[:6].round()}),
        {},
    ),
    "forecast": (pd.DataFrame({"day": DAYS, "sales": x[:40] + np.sin(np.arange(40))}), {"horizon": 4}),
    "risk": (TABLE.drop(columns="size"), {"target": "outcome"}),
    "regression": (TABLE.drop(columns="outcome"), {"target": "size"}),
}


@pytest.mark.parametrize("name", PROBLEMS)
def test_the_checks_pass(name):
    table, options = PROBLEMS[name]
    assert [complaint for check in mathmo.checks_for(name, table, **options) for complaint in check.complaints()] == []


@pytest.mark.parametrize("name", PROBLEMS)
def test_no_value_reaches_a_prompt(name):
    table, options = PROBLEMS[name]
    with Scripted() as server:
        leaky = "def solve(*data):\n    raise ValueError(data)\nfit = predict = solve  # "
        server.program = server.repair = lambda request: written(leaky + str(len(server.requests)))
        run = toys.search(name, table, llm="scripted", base_url=server.url, iterations=1, candidates=1, **options)
    assert run.front
    assert server.asked("repair")
    sent = json.dumps([request["messages"] for request in server.requests])
    assert not re.search(r"Quillon|Zebedee|Yorick|Xanthe|1987|\b700[01][.,]|7\.000\d+e", sent)
