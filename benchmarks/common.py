"""What the benchmarks share."""

import argparse
import contextlib
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

import mathmo
from mathmo.experiments.results import markdown_table


def search(problem: mathmo.Problem | str, **options: Any) -> mathmo.Run:
    return mathmo.search(problem, out=Path(tempfile.mkdtemp(dir="."), "run"), progress=False, **options)


def cpu_seconds(work: Callable[..., Any], *arguments: Any, **keywords: Any) -> tuple[Any, float]:
    start = time.process_time()
    return work(*arguments, **keywords), time.process_time() - start


def quickest(
    run: mathmo.Run, reference: np.ndarray, within: float, chosen: Any = slice(None)
) -> tuple[str, float, float]:
    """The quickest front member whose mean gap on those sealed instances is `within`, or else the nearest to it."""
    members = []
    for trial in run.front:
        if trial.test and trial.test_scores and trial.program.origin == "family":
            values, seconds = (np.array(trial.test.scores.by_instance[each.name])[chosen] for each in run.objectives)
            members.append((trial.id, float(np.mean(values / reference[chosen] - 1)), float(seconds.mean())))
    return min(members, key=lambda member: (max(member[1], within), member[2]))


def table(heading: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(markdown_table(heading, rows), end="\n\n", flush=True)


def main(*parts: Callable[[], None]) -> None:
    by_name = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(by_name)} (default: all)")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name in parser.parse_args().parts or by_name:
            by_name[name]()
