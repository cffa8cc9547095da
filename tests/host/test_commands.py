"""The real command line, with interruptions and damage."""

import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from toys import ENVIRONMENT, command, problem_file, shown, start, wait_until


def saved(folder="run"):
    return {file.name: file.read_bytes() for file in Path(folder, "trials").glob("*.json")}


def test_run_prints_results_to_stdout_and_progress_to_stderr():
    done = command("run", problem_file(), "--iterations", 5)
    assert "Recommended" in done.stdout
    assert "Next: mathmo export runs/guess-1" in done.stdout
    assert "low-1" in done.stderr
    assert command("show", "runs/guess-1").stdout == done.stdout
    run = shown("runs/guess-1")
    assert run["recommended"] in {trial["id"] for trial in run["trials"] if trial["on_front"]}
    assert {"id", "framework", "origin", "status", "on_front", "scores", "test_scores"} <= run["trials"][0].keys()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "tps"], "Did you mean 'tsp'?"),
        (["run"], "Missing argument"),
        (["run", "tsp", "absent.csv"], "absent.csv"),
        (["run", "tsp", "."], "Cannot read"),
        (["run", "absent.py"], "absent.py"),
        (["run", "tsp", "--iterations", "-1"], "iterations=-1"),
        (["run", "tsp", "--time", "nan"], "time=nan"),
        (["run", "tsp", "--jobs", "many"], "--jobs"),
        (["run", "tsp", "--horizon", "3"], "--horizon"),
        (["run", "tsp", "--strategy", "best"], "strategy"),
        (["run", "tsp", "--optimum", "3"], "your own FILE"),
        (["show", "absent"], "not a run folder"),
        (["resume", "absent"], "not a run folder"),
        (["evaluate", "tsp", "--program", "absent.py"], "absent.py"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing(arguments, message):
    failed = command(*arguments, status=2)
    assert message in failed.stderr
    assert (failed.stderr.count("\n"), failed.stdout, list(Path().iterdir())) == (1, "", [])


def test_help_and_problems_load_nothing_heavy():
    for arguments in (["--help"], ["problems"], ["run", "tsp", "--help"]):
        done = command(*arguments, env=ENVIRONMENT | {"PYTHONPROFILEIMPORTTIME": "1"})
        assert "numpy" not in done.stderr
    assert "--optimum" in done.stdout


def test_an_existing_folder_is_never_overwritten():
    command("run", problem_file(), "--iterations", 2, "--out", "run")
    before = saved()
    assert "already exists" in command("run", "guess.py", "--out", "run", status=2).stderr
    assert "overwrite an input" in command("export", "run", "-o", "guess.py", status=2).stderr
    assert saved() == before


def test_a_run_that_finds_nothing_exits_with_1():
    done = command("run", problem_file("nap=5"), "--iterations", 1, "--timeout", 0.1, status=1)
    assert "1 timeout" in done.stdout


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_run_loses_nothing_and_leaves_nothing(how, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    arguments = problem_file("nap=0.2"), "--iterations", 14, "--out", "run", "--jobs", 2
    process = start("run", *arguments, env=ENVIRONMENT | {"TMPDIR": str(scratch)})
    wait_until(lambda: len(saved()) >= 3)
    family, before = psutil.Process(process.pid).children(recursive=True), saved()
    process.send_signal(how)
    _, errors = process.communicate()
    if how != signal.SIGKILL:
        assert process.returncode == 1
        assert "mathmo resume run" in errors
    wait_until(lambda: not any(each.is_running() and each.status() != psutil.STATUS_ZOMBIE for each in family))
    assert not list(scratch.iterdir())
    assert not shown("run")["finished"]
    command("resume", "run")
    assert len(saved()) == 14
    assert before.keys() <= saved().keys()
    command("resume", "run", "--iterations", 2)
    assert len(saved()) == 16


def test_kills_at_random_moments_lose_and_double_no_trial():
    rng, seen = random.Random(0), {}
    process = start("run", problem_file(), "--iterations", 5000, "--out", "run")
    for _ in range(4):
        wait_until(lambda: len(saved()) > len(seen))  # noqa: B023
        time.sleep(rng.random() / 10)
        process.kill()
        process.communicate()
        assert seen.items() <= saved().items()
        seen = saved()
        process = start("resume", "run")
    process.kill()
    process.communicate()
    run = shown("run")
    assert not any("damaged" in warning for warning in run["warnings"])
    models = [(trial["settings"]["guess"], trial["settings"]["shape"]) for trial in run["trials"]]
    assert len(set(models)) == len(models)


def test_a_run_can_be_read_while_it_runs_but_has_one_writer():
    process = start("run", problem_file("nap=0.5"), "--iterations", 500, "--out", "run")
    try:
        wait_until(saved)
        assert shown("run")["trials"]
        assert "Another command" in command("resume", "run", status=2).stderr
    finally:
        process.kill()
        process.communicate()


def test_a_full_disk_stops_the_run_and_it_resumes(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=64k", "tmpfs", disk]
    if sys.platform != "linux" or os.geteuid() or subprocess.run(mount, check=False).returncode:
        pytest.skip("making a small disk takes root on Linux")
    try:
        failed = command("run", problem_file(), "--iterations", 20, "--out", "disk/run", status=1)
        assert "No space left" in failed.stderr
        before = saved("disk/run")
        assert 0 < len(before) == len(shown("disk/run")["trials"]) < 20
        subprocess.run(["mount", "-o", "remount,size=4m", disk], check=True)
        command("resume", "disk/run")
        assert len(saved("disk/run")) == 20
    finally:
        subprocess.run(["umount", disk], check=True)


def test_damage_costs_only_what_is_damaged_and_reading_executes_nothing():
    command("run", problem_file(), "--iterations", 4, "--out", "run")
    Path("guess.py").write_text("open('executed', 'w')")
    Path("run/trials/low-1.json").write_text('{"id": "low-1", "prog')
    run = shown("run")
    assert len(run["trials"]) == 3
    assert "low-1.json is damaged" in run["warnings"][0]
    assert not Path("executed").exists()
    shutil.copytree("run", "newer")
    Path("newer/run.json").write_text(json.dumps({"format": 99}))
    assert "newer mathmo" in command("show", "newer", status=2).stderr
    Path("run/run.json").write_text("[")
    assert "damaged" in command("show", "run", status=2).stderr


def test_evaluate_prints_a_trial_and_fails_with_1():
    Path("good.py").write_text("def solve(target): return float(target)")
    Path("bad.py").write_text("def answer(target): pass")
    good = json.loads(command("evaluate", problem_file(), "--program", "good.py", "--json").stdout)
    assert (good["status"], good["origin"], good["scores"]) == ("ok", "user", {"error": 0, "size": 0.3})
    assert "no function named solve" in command("evaluate", "guess.py", "--program", "bad.py", status=1).stdout


def test_a_problem_file_is_run_once():
    Path("loud.py").write_text("import sys, toys\nprint('loaded', file=sys.stderr)\nproblem = toys.guessing()\n")
    assert command("run", "loud.py", "--iterations", 1).stderr.count("loaded") == 1
