"""Every command and its Python twin, for every kind: python benchmarks/commands.py [small] [large] [others]

A cell is the command's wall seconds, and then those of its twin in a process that has already imported everything.
"""

import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from common import main, table
from inputs import OPTIONS, write

import mathmo

ROWS = {
    "tsp": (40, 1000),
    "jss": (60, 1000),
    "vrp": (25, 300),
    "forecast": (120, 5000),
    "risk": (600, 50_000),
    "regression": (200, 20_000),
}
ITERATIONS = 3


def both(words: list[Any], twin: Callable[[], object]) -> str:
    start = time.perf_counter()
    done = subprocess.run([Path(sys.executable).with_name("mathmo"), *map(str, words)], capture_output=True, text=True)
    assert done.returncode == 0, done
    middle = time.perf_counter()
    twin()
    return f"{middle - start:.1f}, {time.perf_counter() - middle:.1f}"


def timings(kind: str, rows: int) -> dict[str, str]:
    file, other, options = write(kind, rows), write(kind, rows, seed=1), OPTIONS[kind]
    flags = [kind, file, *(word for name, value in options.items() for word in (f"--{name}", value))]
    ours, twin, budget = f"{kind}-{rows}", f"{kind}-{rows}-twin", {"iterations": ITERATIONS, "progress": False}
    cells = {
        "run": both(
            ["run", *flags, "--iterations", ITERATIONS, "--out", ours],
            lambda: mathmo.search(kind, file, out=twin, **budget, **options),
        ),
        "resume": both(["resume", ours], lambda: mathmo.resume(twin, progress=False)),
        "show": both(["show", ours], lambda: mathmo.open_run(twin).as_json()),
        "report": both(["report", ours], lambda: mathmo.open_run(twin).report()),
        "export": both(["export", ours], lambda: mathmo.open_run(twin).export()),
        "apply": both(["apply", ours, other], lambda: mathmo.open_run(twin).apply(other)),
    }
    # Someone's own kernels are compiled anew each time, so a program without any shows the host's share best.
    working = [trial for trial in mathmo.open_run(ours).trials if trial.ok]
    plain = min(working, key=lambda trial: ("numba" in trial.program.dependencies, trial.search.wall_seconds))
    Path("mine.py").write_text(plain.program.code + "\n# mine\n")
    return cells | {
        "evaluate": both(
            ["evaluate", *flags, "--program", "mine.py"],
            lambda: mathmo.evaluate(kind, file, program="mine.py", **options),
        ),
        "add": both(["add", ours, "mine.py"], lambda: mathmo.add(twin, "mine.py")),
    }


def by_kind(size: int) -> None:
    found = {f"{kind}, {rows[size]:,} rows": timings(kind, rows[size]) for kind, rows in ROWS.items()}
    table(["", *next(iter(found.values()))], ([name, *cells.values()] for name, cells in found.items()))


def small() -> None:
    by_kind(0)


def large() -> None:
    by_kind(1)


def others() -> None:
    run = mathmo.search("seer", interpretability=True, iterations=2, progress=False)
    first, second = (trial.id for trial in run.trials[-2:])
    quick = {"strategies": "gain", "seeds": 1, "iterations": 2}
    cells = {
        "problems": both(["problems"], mathmo.problems),
        "prefer": both(["prefer", run.folder, first, second], lambda: run.prefer(second, first)),
        "new": both(["new", "piles"], lambda: mathmo.new_plugin("heaps")),
        "baselines seer": both(["baselines", "seer"], lambda: mathmo.search("seer", iterations=0, progress=False)),
        "check seer": both(["check", "seer"], lambda: [check() for check in mathmo.checks_for("seer")]),
        "bench seer, one run of 2": both(
            ["bench", "seer", *(f"--{name}={value}" for name, value in quick.items())],
            lambda: mathmo.bench("seer", out="twin", progress=False, **quick),
        ),
    }
    table(list(cells), [list(cells.values())])


if __name__ == "__main__":
    main(small, large, others)
