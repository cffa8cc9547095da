"""What the host itself costs: python benchmarks/host.py [measurement] [first_run] [report] [llm]"""

import contextlib
import dataclasses
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import psutil
from common import main, search, table
from fixtures import Scripted, toys

import mathmo
from mathmo.evaluation import terms_for
from mathmo.registry import Registry
from mathmo.runner.runner import Runner
from mathmo.settings import Settings
from mathmo.trial import Evaluation

MATHMO = str(Path(sys.executable).with_name("mathmo"))


def median_seconds(work: Callable[[], object], repeats: int) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return float(np.median([once() for _ in range(repeats)]))


def command_seconds(*command: str | Path) -> float:
    return median_seconds(lambda: subprocess.run(command, check=True, capture_output=True), 5)


def measurement() -> None:
    """From asking for a fork to having the answer, warm-up included, with all of the kind's libraries loaded."""
    problem, registry = mathmo.load_problem("tsp"), Registry()
    programs = {family.name: family.program({}) for family in registry.families(problem)}
    bare = mathmo.Program("bare", "def solve(distances, coordinates): return list(range(len(distances)))")
    imports = "import numba, scipy.sparse, highspy, pyomo.environ, ortools.sat.python.cp_model"
    fresh = command_seconds(sys.executable, "-c", f"{imports}, ortools.constraint_solver.pywrapcp")
    rows = []
    with Runner(terms_for(problem, registry, Settings.given())) as runner:
        for program in programs.values():
            with runner.load(program, None, timed=False):  # type: ignore[arg-type]
                pass
        for name, program in [("Plain Python", bare), ("numba Lin-Kernighan", programs["lin-kernighan"])]:
            with runner.load(program, problem.stand_in, timed=True) as loaded:  # type: ignore[arg-type]
                seconds = median_seconds(lambda: loaded.run(problem.search[0]), 50)
            rows.append([name, f"{seconds * 1e3:.1f}", f"{fresh * 1e3:.0f}", f"{fresh / seconds:.0f}x"])
    table(["Program", "One measurement, ms", "Fresh interpreter, ms", "Less"], rows)


def first_run() -> None:
    folder, start, peak = Path(tempfile.mkdtemp()), time.perf_counter(), 0
    empty_cache = os.environ | {"XDG_CACHE_HOME": str(folder)}
    process = psutil.Popen([MATHMO, "run", "tsp", "--out", folder / "run"], env=empty_cache, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with contextlib.suppress(psutil.Error):
            peak = max(peak, sum(each.memory_full_info().pss for each in [process, *process.children(recursive=True)]))
        time.sleep(0.5)
    rows = [
        ["First `mathmo run tsp`", f"{time.perf_counter() - start:.0f} s, {peak / 2**20:.0f} MB over all processes"]
    ]
    for words in (["--help"], ["problems"], ["show", str(folder / "run")]):
        rows.append([f"`mathmo {words[0]}`", f"{command_seconds(MATHMO, *words):.2f} s"])
    table(["Command", "Cost"], rows)


def report() -> None:
    """A short real run, padded to 2,000 trials with copies whose scores are jittered."""
    run, rng = search("tsp", iterations=3), np.random.default_rng(0)
    real = [trial for trial in run.trials if trial.number]
    for number in range(4, 2001):
        trial = real[number % 3]
        copy = dataclasses.replace(trial, id=f"copy-{number}", number=number, elapsed=float(number), test=None)
        for name, value in trial.scores.items():
            copy = copy.with_score(name, value * rng.uniform(1, 1.5))
        run.store.save(copy, "search", Evaluation(copy.search, pictures=run.store.pictures(trial)))
    rows = [[f"`mathmo {name}`", f"{command_seconds(MATHMO, name, run.folder):.2f} s"] for name in ("report", "show")]
    table(["On 2,000 trials", "Time"], rows)


def llm() -> None:
    """Against the tests' scripted server, so this measures the plumbing and says nothing of any model."""
    with Scripted(delay=(delay := 0.5)) as server:
        start = time.perf_counter()
        search(dataclasses.replace(toys.guessing(), families=()), llm="scripted", base_url=server.url)
        seconds, requests = time.perf_counter() - start, len(server.requests)
    row = [requests, f"{requests * delay:.0f} s", f"{seconds:.1f} s", f"{seconds / (requests * delay):.2f}"]
    table(["Requests in 20 iterations", "One after another", "The run", "Share"], [row])


if __name__ == "__main__":
    main(measurement, first_run, report, llm)
