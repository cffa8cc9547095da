"""The vrp front against OR-Tools and PyVRP: python benchmarks/vrp.py [ortools] [pyvrp] [seeds]"""

import dataclasses
from typing import Any

import numpy as np
from common import cpu_seconds, main, quickest, search, table

import mathmo
from mathmo import pareto
from mathmo_plugin_vrp import problem as vrp
from mathmo_plugin_vrp.programs import iterated, routing, ruin

SIZES = (30, 60, 100, 200)


def instances(seed: int, count: int) -> list[mathmo.Instance]:
    """Short and long routes in turn."""
    rng = np.random.default_rng([9001, seed])
    return [vrp.generated(stops, rng, capacity=(30, 70)[turn % 2]) for turn in range(count) for stops in SIZES]


def timed(program: Any, instance: mathmo.Instance, **settings: Any) -> tuple[float, float]:
    routes, seconds = cpu_seconds(program.solve, **instance.inputs, **settings)
    return vrp.length(instance, vrp.check(instance, routes)), seconds


def ortools() -> None:
    sealed = instances(1, 2)
    run = search(mathmo.Problem("vrp", "", vrp.KIND, instances(0, 1), sealed, packages=["numpy", "numba"]), time=20)
    lengths, times = np.array([timed(routing, each, solutions_per_stop=1e6, most_seconds=5) for each in sealed]).T
    name, gap, ours = quickest(run, lengths, 0)
    row = [f"{times.mean():.1f}", name, f"{gap:.2%}", f"{ours * 1e3:.3g}", f"{times.mean() / ours:.0f}x"]
    table(["Seconds of guided local search", "Model", "Gap to it", "Our ms", "Sooner"], [row])


def pyvrp() -> None:
    """Each solver runs at doubling budgets. The gap is to the best routes that either found at any budget."""
    ruin.solve(**instances(2, 1)[0].inputs)
    rows = []
    for index, stops in enumerate(SIZES):
        cases = instances(2, 4)[index :: len(SIZES)]
        ours = np.array([[timed(ruin, each, rounds_per_stop=5 * 2**step) for each in cases] for step in range(11)])
        theirs = np.array(
            [[timed(iterated, each, rounds=2**step * stops // 8) for each in cases] for step in range(10)]
        )
        best = np.minimum(ours[..., 0].min(axis=0), theirs[..., 0].min(axis=0))
        our_seconds, their_seconds = (seconds_to(0.01, ladder, best) for ladder in (ours, theirs))
        rows.append(
            [stops, f"{our_seconds * 1e3:.3g}", f"{their_seconds * 1e3:.4g}", f"{their_seconds / our_seconds:.1f}x"]
        )
    table(["Stops", "Our ms to a 1% gap", "PyVRP's ms", "Sooner"], rows)


def seconds_to(gap: float, ladder: np.ndarray, best: np.ndarray) -> float:
    """Interpolated between budgets, or NaN if none gets there."""
    gaps, seconds = np.minimum.accumulate((ladder[..., 0] / best - 1).mean(axis=1)), ladder[..., 1].mean(axis=1)
    return float(np.exp(np.interp(-gap, -gaps, np.log(seconds), right=np.nan)))


def seeds() -> None:
    spread([search("vrp", seed=seed) for seed in range(5)])


def spread(runs: list[mathmo.Run]) -> None:
    scores = [[trial.scores for trial in run.trials if trial.ok and trial.program.origin == "family"] for run in runs]
    pooled, rows = [each for run in scores for each in run], []
    scales: list[Any] = [("linear", "linear"), ("linear", "log"), ("gap", "log")]
    for pair in scales:
        objectives = [
            dataclasses.replace(each, scale=scale) for each, scale in zip(vrp.KIND.objectives, pair, strict=True)
        ]
        shared = pareto.Scale(objectives, pooled)
        volumes = np.array([pareto.hypervolume(shared.to_unit(run)) for run in scores]) / pareto.REFERENCE**2
        shares = [f"{volumes.std(ddof=1) / volumes.mean():.2%}", f"{np.ptp(volumes) / volumes.mean():.2%}"]
        rows.append([*pair, ", ".join(f"{volume:.3f}" for volume in volumes), *shares])
    table(["Scale of length", "Of time", "Hypervolume by seed", "Standard deviation", "Range"], rows)


if __name__ == "__main__":
    main(ortools, pyvrp, seeds)
