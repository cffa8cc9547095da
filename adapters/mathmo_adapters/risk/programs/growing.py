"""Grows one regression tree on binned columns. Bin 0 holds the missing values."""

import numpy as np
from numba import njit

COLUMN, FIRST, LAST, CHILD, DEPTH, START, END = range(7)
"""A node sends a row to CHILD + 1 if its bin is from FIRST to LAST, and else to CHILD. A leaf is its own CHILD."""


@njit(error_model="numpy")
def best_span(
    sums: np.ndarray,
    bins: int,
    category: bool,
    chance: float,
    totals: tuple[float, float, float],
    leaf: int,
    ridge: float,
) -> tuple[float, int, int]:
    """The gain of the best run of bins to set apart, and its ends. A `chance` from 0 to 1 picks the cut instead."""
    slope, curvature, rows = totals
    low, high = 1, bins - 1
    while low < high and sums[low, 2] == 0:
        low += 1
    while low < high and sums[high, 2] == 0:
        high -= 1
    only = low + int(chance * (high - low)) if chance >= 0 and not category else -1
    best, first, last, g, h, n = 0.0, 0, 0, 0.0, 0.0, 0.0
    for cut in range(low, high + 1):
        if category:
            g = h = n = 0.0
        g, h, n = g + sums[cut, 0], h + sums[cut, 1], n + sums[cut, 2]
        if (only >= 0 and cut != only and cut != high) or (only < 0 and sums[cut, 2] == 0):
            continue
        if leaf <= n <= rows - leaf:
            gain = g * g / (h + ridge) + (slope - g) ** 2 / (curvature - h + ridge)
            if gain > best:
                best, first, last = gain, cut if category else 1, cut if category or cut < high else bins - 1
                if sums[0, 2] == 0 and not category and 2 * n > rows:  # a missing value will follow the majority
                    first, last = cut + 1, bins - 1
        if sums[0, 2] > 0 and not category and leaf <= n + sums[0, 2] <= rows - leaf:
            with_g, with_h = g + sums[0, 0], h + sums[0, 1]
            gain = with_g * with_g / (with_h + ridge) + (slope - with_g) ** 2 / (curvature - with_h + ridge)
            if gain > best:
                best, first, last = gain, cut + 1, bins - 1
    return best - slope * slope / (curvature + ridge), first, last


@njit(error_model="numpy")
def grow(
    binned: np.ndarray,
    bins: np.ndarray,
    categories: np.ndarray,
    rows: np.ndarray,
    slopes: np.ndarray,
    curvatures: np.ndarray,
    shape: tuple[int, int, int, bool, float],
    seed: int,
    nodes: np.ndarray,
    values: np.ndarray,
) -> int:
    """Fills `nodes` and `values`, and counts them. `slopes` and `curvatures` go with `rows`, and all are reordered."""
    depth, leaf, tried, random_cuts, ridge = shape
    order, sums, count, node = np.arange(len(binned)), np.empty((256, 3)), 1, 0
    nodes[0, DEPTH], nodes[0, START], nodes[0, END] = 0, 0, len(rows)
    while node < count:
        start, end, slope, curvature = np.uint32(nodes[node, START]), np.uint32(nodes[node, END]), 0.0, 0.0
        for at in range(start, end):
            slope, curvature = slope + slopes[at], curvature + curvatures[at]
        values[node], best = -slope / (curvature + ridge), 1e-9
        nodes[node, COLUMN], nodes[node, FIRST], nodes[node, LAST], nodes[node, CHILD] = 0, 1, 0, node
        for turn in range(tried if nodes[node, DEPTH] < depth and end - start >= 2 * leaf else 0):
            seed = seed * 48271 % 2147483647
            other = turn + seed % (len(order) - turn)
            order[turn], order[other] = order[other], order[turn]
            column, cells = order[turn], binned[order[turn]]
            for each in range(bins[column]):
                sums[each, 0] = sums[each, 1] = sums[each, 2] = 0.0
            for at in range(start, end):
                cell = cells[rows[at]]
                sums[cell, 0] += slopes[at]
                sums[cell, 1] += curvatures[at]
                sums[cell, 2] += 1
            chance, totals = seed / 2147483647 if random_cuts else -1.0, (slope, curvature, float(end - start))
            gain, first, last = best_span(sums, bins[column], categories[column], chance, totals, leaf, ridge)
            if gain > best:
                best, nodes[node, COLUMN], nodes[node, FIRST], nodes[node, LAST] = gain, column, first, last
        if best > 1e-9:
            cells, first, last, middle = (
                binned[nodes[node, COLUMN]],
                nodes[node, FIRST],
                nodes[node, LAST],
                np.uint64(start),
            )
            for at in range(start, end):  # always swapping is faster than a branch that cannot be predicted
                cell = cells[rows[at]]
                rows[at], rows[middle] = rows[middle], rows[at]
                slopes[at], slopes[middle] = slopes[middle], slopes[at]
                curvatures[at], curvatures[middle] = curvatures[middle], curvatures[at]
                middle += np.uint64((cell < first) | (cell > last))
            nodes[node, CHILD], nodes[count, DEPTH] = count, nodes[node, DEPTH] + 1
            nodes[count + 1, DEPTH], nodes[count, START], nodes[count + 1, END] = nodes[count, DEPTH], start, end
            nodes[count, END] = nodes[count + 1, START] = middle
            count += 2
        node += 1
    return count


@njit(error_model="numpy")
def add_tree(binned: np.ndarray, nodes: np.ndarray, values: np.ndarray, score: np.ndarray) -> None:
    reached = np.zeros(len(score), np.uint32)
    for _ in range(nodes[-1, DEPTH]):
        for row in range(len(score)):
            node = reached[row]
            cell = binned[np.uint32(nodes[node, COLUMN]), row]
            reached[row] = nodes[node, CHILD] + ((nodes[node, FIRST] <= cell) & (cell <= nodes[node, LAST]))
    for row in range(len(score)):
        score[row] += values[reached[row]]
