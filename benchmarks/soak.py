"""Faults that take too long for the test suite: python benchmarks/soak.py [kills] [unruly] [ordinary_user]

Each part fails with an AssertionError if a promise is broken.
"""

import os
import random
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
import psutil
from common import main, table
from fixtures import ROOT, toys

import mathmo

KILLS, TRIALS, NOBODY = 50, 2000, 65534
UNRULY = """
import dataclasses, toys
from mathmo import Family, Framework, Range
space = dict.fromkeys("abc", Range(0.0, 1.0))
families = [Family(name, Framework(name), "toy_unruly", space, [{"a": ord(name) / 200}]) for name in "abcdefghijkl"]
problem = dataclasses.replace(toys.guessing(test=[]), families=families)
"""


def private_scratch() -> dict[str, str]:
    """An environment whose temporary folder shows what is left behind."""
    return toys.ENVIRONMENT | {"TMPDIR": tempfile.mkdtemp(dir=Path.cwd())}


def leftovers(environment: dict[str, str]) -> tuple[int, int]:
    """Processes that work in the temporary folder, and entries in it."""
    scratch = environment["TMPDIR"]
    time.sleep(1)
    processes = [each for each in psutil.process_iter(["cwd"]) if (each.info["cwd"] or "").startswith(scratch)]
    return len(processes), len(list(Path(scratch).iterdir()))


def kills() -> None:
    """Anywhere from start-up to the report. A trial that was announced or stored must stay, byte for byte."""
    rng, environment, announced, stored = random.Random(0), private_scratch(), [], dict[Path, bytes]()
    problem = toys.problem_file("nap=0.03, test=[], frameworks='abcd'")
    start = time.perf_counter()
    toys.command("run", problem, "--iterations", 8, "--jobs", 2, "--out", "killed", env=environment)
    whole = time.perf_counter() - start
    for _ in range(KILLS):
        process = toys.start("resume", "killed", "--iterations", 8, "--jobs", 2, env=environment)
        time.sleep(whole * rng.uniform(0.3, 1))
        process.kill()
        announced += re.findall(r"(?m)^ [ +] (\S+)", process.communicate()[1])
        assert all(file.read_bytes() == stored[file] for file in stored)
        stored = {file: file.read_bytes() for file in Path("killed/trials").glob("*.json")}
    toys.command("resume", "killed", env=environment)
    run = mathmo.open_run("killed")
    lost = len(set(announced) - {trial.id for trial in run.trials}) + len(run.damaged)
    doubled = len(run.trials) - len({trial.program.identity for trial in run.trials})
    row = [lost, doubled + len(announced) - len(set(announced)), *leftovers(environment)]
    table(["Kills", "Trials", "Lost", "Doubled", "Processes left", "Folders left"], [[KILLS, len(run.trials), *row]])
    assert not any(row)


def unruly() -> None:
    """With the default strategy, one trial at a time."""
    Path("unruly.py").write_text(UNRULY)
    environment, memory = private_scratch(), []
    options = ["--iterations", TRIALS, "--timeout", 0.3, "--memory", 256, "--jobs", 1, "--out", "unruly"]
    process = toys.start("run", "unruly.py", *options, env=environment)
    for line in process.stderr:
        if re.match(r" [ +] ", line):
            memory.append(psutil.Process(process.pid).memory_info().rss / 2**20)
    assert process.wait() == 0
    run = mathmo.open_run("unruly")
    seconds, ok = np.diff([0, *(trial.elapsed for trial in run.trials)]), np.array([trial.ok for trial in run.trials])
    rows = [
        [
            f"{part[0] + 1} to {part[-1] + 1}",
            f"{1e3 * np.median(seconds[part][ok[part]]):.0f}",
            f"{memory[part[-1]]:.0f}",
        ]
        for part in np.split(np.arange(TRIALS), 4)
    ]
    table(["Trials", "Median ms for a working trial", "The host's MB"], rows)
    counts = Counter(trial.status for trial in run.trials)
    table([*counts, "Processes left", "Folders left"], [[*counts.values(), *(left := leftovers(environment))]])
    assert not any(left)


def ordinary_user() -> None:
    """As root: the runner's tests as `nobody`, on a copy of Python, since root's own may be out of its reach."""
    if os.geteuid():
        print("You are an ordinary user, so the test suite has already shown this.")
        return
    home, stdlib = Path(tempfile.mkdtemp(dir=Path.cwd())), Path(sysconfig.get_path("stdlib"))
    python, packages = home / "bin/python", home / "lib" / stdlib.name / "site-packages"
    shutil.copytree(stdlib, packages.parent, ignore=shutil.ignore_patterns("site-packages", "test", "config-*"))
    shutil.copytree(sysconfig.get_path("purelib"), packages, ignore=shutil.ignore_patterns("*torch*", "*_mathmo*.pth"))
    for package in [*ROOT.glob("*/mathmo*/__init__.py"), *ROOT.glob("plugins/*/mathmo*/__init__.py")]:
        shutil.copytree(package.parent, packages / package.parent.name, dirs_exist_ok=True)
    shutil.copytree(ROOT / "tests", home / "tests")
    shutil.copy(ROOT / "pyproject.toml", home)
    python.parent.mkdir()
    shutil.copy(sys.executable, python)
    for library in stdlib.parent.glob("libpython*"):
        shutil.copy(library, home / "lib")
    Path.cwd().chmod(0o755)
    os.chown(home, NOBODY, NOBODY)
    environment = {"HOME": str(home), "LD_LIBRARY_PATH": str(home / "lib"), "PATH": os.defpath}
    command = [python, "-m", "pytest", "-q", "tests/host/test_runner.py"]
    subprocess.run(command, cwd=home, env=environment, user=NOBODY, group=NOBODY, extra_groups=[], check=True)


if __name__ == "__main__":
    main(kills, unruly, ordinary_user)
