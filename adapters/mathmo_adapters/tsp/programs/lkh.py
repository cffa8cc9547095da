"""LKH, for `mathmo bench`. elkai is for non-commercial use only, so mathmo never installs it."""

import elkai
import numpy as np

LONGEST = 1e6  # LKH multiplies costs by 100, in 32 bits


def solve(distances: np.ndarray, coordinates: np.ndarray | None = None) -> list[int]:
    costs = np.rint(distances * LONGEST / (np.abs(distances).max() or 1)).astype(int)
    return elkai.DistanceMatrix(costs.tolist()).solve_tsp(runs=1)[:-1]
