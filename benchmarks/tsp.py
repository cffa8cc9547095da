"""The tsp front against one run of LKH, on sealed instances: python benchmarks/tsp.py [small] [medium] [large]"""

import numpy as np
from common import cpu_seconds, main, quickest, search, table
from elkai import _elkai

import mathmo
from mathmo_adapters.tsp import problem as tsp
from mathmo_adapters.tsp.geometry import euclidean

SIDE = 1e6


def make(cities: int, clustered: bool, rng: np.random.Generator) -> mathmo.Instance:
    """Clusters are as in the DIMACS challenge: a centre for ten cities, with a spread of the side over root n."""
    points = rng.random((cities, 2))
    if clustered:
        points = points[rng.integers(cities // 10, size=cities)] + rng.normal(0, cities**-0.5, (cities, 2))
    points = (points * SIDE).round()
    return mathmo.Instance({"distances": np.floor(euclidean(points) + 0.5), "coordinates": points})


def lkh(instance: mathmo.Instance) -> tuple[float, float]:
    points = instance.inputs["coordinates"]
    nodes = "".join(f"{city} {x:.0f} {y:.0f}\n" for city, (x, y) in enumerate(points, 1))
    text = f"TYPE : TSP\nDIMENSION : {len(points)}\nEDGE_WEIGHT_TYPE : EUC_2D\nNODE_COORD_SECTION\n{nodes}"
    tour, seconds = cpu_seconds(_elkai.solve_problem, "RUNS = 1\nPROBLEM_FILE = :stdin:\n", text)
    return tsp.length(instance, tsp.check(instance, np.array(tour) - 1)), seconds


def compare(sizes: range, searched: int, sealed: int, within: float, seconds: float) -> None:
    rng = np.random.default_rng([9001, sizes[0]])
    maps = [make(rng.choice(sizes), index % 2 == 1, rng) for index in range(searched + sealed)]
    problem = mathmo.Problem("tsp", "", tsp.KIND, maps[:searched], maps[searched:], packages=["numpy", "numba"])
    run = search(problem, time=seconds)
    lengths, times = np.array([lkh(instance) for instance in problem.test]).T
    rows = []
    for shape, chosen in (("uniform", slice(0, None, 2)), ("clustered", slice(1, None, 2))):
        name, gap, ours = quickest(run, lengths, within, chosen)
        theirs, cities = times[chosen].mean(), "-".join(dict.fromkeys(map(str, (sizes[0], sizes[-1]))))
        rows.append(
            [cities, shape, name, f"{gap:.3%}", f"{ours * 1e3:.3g}", f"{theirs * 1e3:.4g}", f"{theirs / ours:.1f}x"]
        )
    table(["Cities", "Maps", "Model", "Gap to LKH", "Our ms", "LKH's ms", "Sooner"], rows)


def small() -> None:
    compare(range(30, 51), 20, 40, 0.0002, 30)


def medium() -> None:
    compare(range(200, 201), 6, 12, 0.001, 30)


def large() -> None:
    compare(range(1000, 1001), 2, 6, 0.003, 40)


if __name__ == "__main__":
    main(small, medium, large)
