import numpy as np


def whole_loads(demands: np.ndarray, capacity: float) -> tuple[np.ndarray, int]:
    """Fractions are scaled by as few digits as will do, and else rounded so that no route is overloaded."""
    if np.asarray(demands).dtype.kind in "iu" and capacity % 1 == 0:
        return np.asarray(demands, dtype=np.int64), int(capacity)
    for digits in range(20):
        scaled = np.append(demands, capacity) * 10.0**digits
        if scaled[-1] > 1e6 or np.allclose(scaled, scaled.round(), rtol=1e-13, atol=0):
            break
    whole = int(scaled[-1] * (1 + 1e-13))
    return np.minimum(np.ceil(scaled[:-1] * (1 - 1e-13)), whole).astype(np.int64), whole


def whole_costs(distances: np.ndarray) -> np.ndarray:
    """For solvers that take integers. Fractions keep four digits of a trip from the depot."""
    scale = 1e4 / (distances[0].mean() or 1) if (distances % 1).any() else 1
    costs = np.minimum(distances * scale + 0.5, 1e12).astype(np.int64)
    np.fill_diagonal(costs, 0)
    return costs
