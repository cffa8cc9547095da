import numpy as np

PROOF: dict[str, bool] = {}
"""`PROOF["optimal"]` says whether the last tour was proved to be the shortest."""


def whole_costs(distances: np.ndarray) -> np.ndarray:
    """For solvers that take integers. Fractions keep six digits of a typical distance."""
    sample = distances[:: max(1, len(distances) // 100)]
    typical = np.median(sample[sample > 0]) if sample.any() else 1.0
    if typical < 1e9 and all((row == np.round(row)).all() for row in distances):
        return np.minimum(distances, 1e14).astype(np.int64)
    return np.minimum(distances * (1e6 / typical) + 0.5, 1e14).astype(np.int64)


def likely_arcs(distances: np.ndarray, neighbours: int) -> np.ndarray:
    """A mask of the arcs between near cities, and those of one tour so that a tour exists. 0 keeps all."""
    n = len(distances)
    keep = np.zeros((n, n), dtype=bool)
    np.put_along_axis(keep, np.argsort(distances, axis=1)[:, : neighbours + 1 if neighbours else n], True, axis=1)
    order = greedy_order(distances)
    keep[order, np.roll(order, -1)] = True
    return (keep | keep.T) & ~np.eye(n, dtype=bool)


def greedy_order(distances: np.ndarray) -> list[int]:
    order, visited = [0], np.zeros(len(distances))
    for _ in range(len(distances) - 1):
        visited[order[-1]] = np.inf
        order.append(int(np.argmin(distances[order[-1]] + visited)))
    return order
