"""Scaling on real Dask processes on loopback: python benchmarks/cluster.py [speedup] [slots]"""

import dataclasses

from common import main, search, table
from distributed import Client
from fixtures import Dask, toys

import mathmo

NAP = 5.0


def count(target: str, *, guess: float = 0.5, steps: int = 20_000_000) -> float:
    return guess + 0 * sum(number % 7 for number in range(steps))


def on_cluster(problem: mathmo.Problem, workers: int, threads: int, iterations: int) -> mathmo.Run:
    with Dask() as dask, Client(dask.address) as client:
        for _ in range(workers):
            dask.worker(threads)
        client.wait_for_workers(workers)
        return search(problem, scheduler=dask.address, iterations=iterations)


def speedup() -> None:
    family = mathmo.Family("count", mathmo.Framework("count"), count, {"guess": mathmo.Range(0.0, 1.0)})
    problem = dataclasses.replace(toys.guessing(test=[]), families=[family])
    one, two = (on_cluster(problem, workers, 1, 30).elapsed for workers in (1, 2))
    table(
        ["30 CPU-bound trials, one worker", "Two workers", "Sooner"],
        [[f"{one:.1f} s", f"{two:.1f} s", f"{one / two:.2f}x"]],
    )


def slots() -> None:
    """Only the sleep itself counts as busy, from the start of the search to the end of its last trial."""
    problem = toys.guessing(test=[], frameworks="abcdefgh", nap=NAP)
    naps = {"nap": mathmo.Choice(*(NAP + step / 1e6 for step in range(20)))}  # so that there are models enough
    wide = [dataclasses.replace(family, space=family.space | naps) for family in problem.families]
    run = on_cluster(dataclasses.replace(problem, families=wide), 4, 16, 64 * 12)
    busy = NAP * sum(trial.ok for trial in run.trials) / (64 * run.elapsed)
    table(["Slots", "Trials of 5 s", "Seconds", "Busy"], [[64, len(run.trials), f"{run.elapsed:.1f}", f"{busy:.1%}"]])


if __name__ == "__main__":
    main(speedup, slots)
