"""Small problems and shortcuts that many tests share."""

import json
import os
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import mathmo
from mathmo import Choice, Family, Framework, Instance, Kind, Objective, Problem, Program, Range
from mathmo.trial import Result, Scores, Trial

ENVIRONMENT = os.environ | {"PYTHONPATH": str(Path(__file__).parent)}
ERROR = Objective("error", "min", lambda instance, guess: abs(guess - instance.answers))
SIZE = Objective("size", "max", lambda instance, guess: guess)


def guessing(objectives=(ERROR, SIZE), frameworks=("low", "high"), test=(0.31,), baselines=(), **fixed):
    """The error is least at 0.3 and the size greatest at 1, so every guess between them is on the front."""
    space = {"guess": Range(0.0, 1.0), "shape": Choice("round", "square")}
    families = [
        Family(name, Framework(name), "toy_family", space, starts=[{"guess": index / 10}], fixed=fixed)
        for index, name in enumerate(frameworks)
    ]
    search, sealed = ([Instance({"target": str(each)}, each) for each in split] for split in ([0.3], test))
    kind = Kind("guessing", "solve(target) returns a number.", objectives, packages=["numpy"])
    return Problem("guess", "Guess a number.", kind, search, sealed, families=families, baselines=baselines)


def program(source, name="mine", **fields):
    return Program(name, textwrap.dedent(source), **fields)


def trial(number, framework="low", status="ok", **scores):
    made = Program(framework, "", framework, "family", {"guess": number})
    return Trial(f"{framework}-{number}", number, made, Result(status, scores=Scores(scores)))


def search(problem, *files, **options):
    return mathmo.search(problem, *files, **{"progress": False, "jobs": 1} | options)


def start(*arguments, **keywords):
    command = [sys.executable, "-m", "mathmo", *map(str, arguments)]
    keywords = {"env": ENVIRONMENT, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | keywords
    return subprocess.Popen(command, **keywords)


def command(*arguments, status=0, **keywords):
    """Run the real command line, and check its exit status."""
    process = start(*arguments, **keywords)
    out, err = process.communicate(timeout=500)
    assert process.returncode == status, out + err
    assert "Traceback" not in err
    return subprocess.CompletedProcess(arguments, status, out, err)


def shown(folder):
    return json.loads(command("show", folder, "--json").stdout)


def problem_file(arguments=""):
    Path("guess.py").write_text(f"import toys\nproblem = toys.guessing({arguments})\n")
    return "guess.py"


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)
