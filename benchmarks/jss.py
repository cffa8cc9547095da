"""The jss front against tuned CP-SAT: python benchmarks/jss.py"""

import numpy as np
from common import main, quickest, search, table
from ortools.sat.python import cp_model

import mathmo
from mathmo_adapters.jss import problem as jss
from mathmo_adapters.jss.programs.cpsat import formulate
from mathmo_adapters.jss.programs.shop import Shop, earliest_starts, first_order

SHAPES, SECONDS = [(15, 10), (20, 10), (15, 15), (20, 15)], 5


def make(shape: tuple[int, int], rng: np.random.Generator) -> mathmo.Instance:
    """As Taillard made his."""
    machines = rng.permuted(np.tile(np.arange(shape[1]), (shape[0], 1)), axis=1)
    return mathmo.Instance({"machines": machines, "durations": rng.integers(1, 100, shape)})


def tuned(instance: mathmo.Instance, workers: int) -> tuple[float, float]:
    shop, solver = Shop(**instance.inputs), cp_model.CpSolver()
    model, _ = formulate(shop, earliest_starts(shop.job, shop.machine, shop.time, first_order(shop)))
    solver.parameters.num_workers, solver.parameters.max_time_in_seconds = workers, SECONDS
    solver.parameters.linearization_level = 0
    solver.solve(model)
    return solver.objective_value, solver.wall_time


def cpsat() -> None:
    rng = np.random.default_rng(9001)
    searched, sealed = ([make(shape, rng) for shape in SHAPES * count] for count in (1, 2))
    run = search(mathmo.Problem("jss", "", jss.KIND, searched, sealed, packages=["numpy", "numba"]), time=30)
    rows = []
    for workers in (1, 2):
        makespans, times = np.array([tuned(instance, workers) for instance in sealed]).T
        name, gap, ours = quickest(run, makespans, 0)
        rows.append(
            [workers, f"{times.mean():.2f}", name, f"{gap:.2%}", f"{ours * 1e3:.3g}", f"{times.mean() / ours:.0f}x"]
        )
    table(["CP-SAT's workers", "Its wall seconds", "Model", "Gap to CP-SAT", "Our ms", "Sooner"], rows)


if __name__ == "__main__":
    main(cpsat)
