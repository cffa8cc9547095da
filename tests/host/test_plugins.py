"""Plugins, problem files and the adapter checker."""

import dataclasses
import os
import subprocess
import sys
import zipfile
from math import sqrt as root
from pathlib import Path

import numpy as np
import pytest
import toys
from numba import njit

import mathmo
from mathmo import Choice, Family, Framework, Infeasible, InputError, Instance, Kind, Objective, Problem

OFFSET = 2


def install(name, source=None, module=None):
    """As pip leaves a distribution, in a folder that the commands below have on their path."""
    info = Path("site", f"{name}-1.dist-info")
    info.mkdir(parents=True)
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[mathmo]\n{name} = {module or name}\n")
    if source:
        Path("site", f"{name}.py").write_text(f"import mathmo, toys\n{source}")
    return toys.ENVIRONMENT | {
        "PYTHONPATH": os.pathsep.join([str(Path("site").resolve()), toys.ENVIRONMENT["PYTHONPATH"]])
    }


GUESS = "@mathmo.hookimpl\ndef mathmo_problems(): return [mathmo.Adapter('guess', 'Guess', toys.guessing)]"


def test_a_plugin_adds_to_another_plugins_problem_and_broken_ones_are_named():
    install("first", GUESS)
    install("crashes", "import absent_library")
    install("misspelt", "@mathmo.hookimpl\ndef mathmo_problem(): pass")
    extra = (
        "@mathmo.hookimpl\ndef mathmo_baselines(problem):\n"
        "    return [mathmo.Program.baseline('extra', mathmo.Framework('x'), 'toy_family')]\n"
        "@mathmo.hookimpl\ndef mathmo_families(problem):\n"
        "    return [mathmo.Family('more', mathmo.Framework('x'), 'toy_family', starts=[{'guess': 0.77}])]"
    )
    environment = install("second", extra)
    listed = toys.command("problems", env=environment)
    assert "guess" in listed.stdout
    assert "crashes is left out: ModuleNotFoundError" in listed.stderr
    assert "misspelt is left out" in listed.stderr
    toys.command("run", "guess", "--iterations", 3, "--out", "run", env=environment)
    assert {"extra", "more-3"} < {trial["id"] for trial in toys.shown("run")["trials"]}
    toys.command("baselines", "guess", "--out", "alone", env=environment)
    assert [(trial["id"], bool(trial["test_scores"])) for trial in toys.shown("alone")["trials"]] == [("extra", True)]


def test_two_problems_with_one_name_are_an_error_that_names_both():
    install("first", GUESS)
    assert "first and second both" in toys.command("run", "guess", env=install("second", GUESS), status=2).stderr


def test_without_its_plugin_vrp_says_how_to_get_it(monkeypatch):
    installed = mathmo.registry.entry_points(group="mathmo")
    monkeypatch.setattr(
        mathmo.registry, "entry_points", lambda group: [each for each in installed if each.name != "vrp"]
    )
    with pytest.raises(InputError, match=r"pip install \./plugins/mathmo-plugin-vrp"):
        mathmo.load_problem("vrp")


def test_a_new_plugin_installs_and_passes_as_generated():
    toys.command("new", "two-piles")
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", "../dist"]
    subprocess.run(build, cwd="two-piles", check=True, capture_output=True)

    zipfile.ZipFile(next(Path("dist").glob("*.whl"))).extractall("site")
    environment = os.environ | {"PYTHONPATH": str(Path("site").resolve())}
    tested = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "two-piles/tests"], env=environment, capture_output=True
    )
    assert b"8 passed" in tested.stdout
    assert "FAIL" not in toys.command("check", "two-piles", env=environment).stdout
    assert "already exists" in toys.command("new", "two-piles", status=2).stderr
    assert "cannot name" in toys.command("new", "../up", status=2).stderr


def test_a_short_file_of_a_known_kind_needs_no_llm():
    Path("mine.py").write_text(
        "import mathmo\n"
        "square = mathmo.Instance({'coordinates': [[0, 0], [1, 1], [0, 1], [1, 0]]})\n"
        "problem = mathmo.Problem('mine', 'My round trip', mathmo.kind('tsp'), [square])\n"
    )
    assert toys.search("mine.py", iterations=1).recommended.scores["length"] == 4
    Path("mine.py").write_text("import mathmo\n\nmathmo.Problem('mine', '', 'tsp', [])")
    with pytest.raises(InputError, match=r"mine.py, line 3.*mathmo.kind\('tsp'\)"):
        toys.search("mine.py")


@njit
def doubled(value):
    return 2 * value


def test_a_function_with_closures_and_helpers_is_a_family():
    scale, secret = 0.5, np.arange(3)

    def mine(target, *, step=1):
        return sum(scale * doubled(step) + root(np.square(OFFSET)) for _ in range(1))

    family = Family("mine", Framework("mine"), mine, {"step": Choice(1, 2)})
    run = toys.search(
        dataclasses.replace(toys.guessing(), families=[family], packages=["numpy", "numba"]), iterations=2
    )
    assert [trial.scores["size"] for trial in run.trials] == [3, 4]
    assert "def solve(target, *, step=2)" in run.export("mine-2")

    def peeks(target):
        return secret[0]

    with pytest.raises(InputError, match="peeks uses 'secret'"):
        mathmo.Program.baseline("peeks", Framework("mine"), peeks)


def miss(instance, output):
    if np.shape(output) != (3,):
        raise Infeasible("three numbers, please")
    return np.abs(output - instance.answers).sum()


def zeros(hint):
    return np.zeros(3)


def crash(hint):
    raise ValueError("as planned")


def sound(measure=miss, program=zeros, shift=1, test=5, packages=("numpy",)):
    search, sealed = ([Instance({"hint": np.arange(3.0) + n}, np.arange(3.0) + n + shift)] for n in (0, test))
    kind = Kind("three", "", [Objective("miss", "min", measure)], packages=packages)
    return Problem("three", "", kind, search, sealed, families=[Family("family", Framework("f"), program)])


@pytest.mark.parametrize(
    ("problem", "broken", "advice"),
    [
        (sound(), None, ""),
        (sound(measure=lambda instance, output: 1), "scorer rejects garbage", "Raise mathmo.Infeasible"),
        (sound(measure=lambda *both: miss(*both) + np.random.random()), "scorer is repeatable", "Seed the scorer"),
        (sound(shift=0), "answers are hidden", "'hint' holds the answers"),
        (sound(test=0), "test instances are sealed", "also in the search"),
        (sound(packages=["numpy", "absent"]), "allowed packages are installed", "'absent'"),
        (sound(packages=[]), "families and baselines work", "never run"),
        (sound(program=crash), "families and baselines work", "as planned"),
    ],
)
def test_the_checker_finds_exactly_what_is_broken(problem, broken, advice):
    failed = {str(check): check for check in mathmo.checks_for(problem) if check.complaints()}
    assert list(failed) == [broken] * bool(broken)
    for check in failed.values():
        with pytest.raises(AssertionError, match=advice):
            check()


def test_the_checker_finds_unseeded_instances():
    Path("loose.py").write_text("import random, toys\nproblem = toys.guessing(test=[random.random()])")
    assert "FAIL  instances are repeatable" in toys.command("check", "loose.py", status=1).stdout
