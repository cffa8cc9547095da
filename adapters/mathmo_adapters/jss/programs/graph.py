import numpy as np
from numba import njit

from .shop import largest

# The disjunctive graph is one array with a column for each operation and a last column that stands for none.
# Most rows come in pairs, for looking back (side 0) and ahead (side 1), so that one piece of code serves both ways.
JOB, MACHINE = 0, 2  # the neighbour in the job, and on the machine
REACH = 4  # the longest path from the start, and to the end, with the operation's own time
TIME, ORDER, PLACE, SPARE, MARK = 6, 7, 8, 9, 10  # ORDER is topological, and PLACE is its inverse


@njit
def make_graph(job: np.ndarray, machine: np.ndarray, time: np.ndarray, order: np.ndarray) -> np.ndarray:
    n = len(job)
    graph, last = np.zeros((11, n + 1), np.uint64), np.full(largest(machine) + 1, n)
    for place in range(n):
        operation = order[place]
        graph[JOB, operation] = operation - 1 if operation and job[operation - 1] == job[operation] else n
        graph[JOB + 1, operation] = operation + 1 if operation + 1 < n and job[operation + 1] == job[operation] else n
        graph[MACHINE, operation], graph[MACHINE + 1, operation] = last[machine[operation]], n
        graph[MACHINE + 1, last[machine[operation]]] = last[machine[operation]] = operation
        graph[TIME, operation], graph[ORDER, place], graph[PLACE, operation] = time[operation], operation, place
    update(graph, np.int64(0), n - 1)
    return graph


@njit
def update(graph: np.ndarray, first: int, last: int) -> None:
    """Recompute the longest paths, after a change between these two places in the order."""
    for place in range(first, graph.shape[1] - 1):
        x = graph[ORDER, np.uint64(place)]
        graph[REACH, x] = graph[TIME, x] + max(graph[REACH, graph[JOB, x]], graph[REACH, graph[MACHINE, x]])
    for place in range(last, -1, -1):
        x = graph[ORDER, np.uint64(place)]
        ahead = max(graph[REACH + 1, graph[JOB + 1, x]], graph[REACH + 1, graph[MACHINE + 1, x]])
        graph[REACH + 1, x] = graph[TIME, x] + ahead


@njit
def critical_path(graph: np.ndarray, job_ends: np.ndarray, path: np.ndarray) -> tuple[int, int]:
    """Fill `path` with one longest path, from its end backwards. Gives its number of operations and its length."""
    dice = np.int64(np.random.random() * (1 << 53))  # one bit for each tie
    x, count = job_ends[0], 0
    for end in job_ends:
        if graph[REACH, end] > graph[REACH, x] or (graph[REACH, end] == graph[REACH, x] and dice >> (end & 31) & 1):
            x = end
    makespan = np.int64(graph[REACH, x])
    while x != graph.shape[1] - 1:
        path[count] = x
        count += 1
        in_job, on_machine = graph[JOB, x], graph[MACHINE, x]
        tied = graph[REACH, in_job] == graph[REACH, on_machine] and dice >> count % 53 & 1
        x = in_job if graph[REACH, in_job] > graph[REACH, on_machine] or tied else on_machine
    return count, makespan


@njit(inline="always")
def estimate(graph: np.ndarray, mover: int, target: int, back: int, ahead: int) -> int:
    """The longest path through the changed operations if `mover` goes just past `target`, which lies on side `ahead`.

    This is the estimate of Balas and Vazacopoulos. It is -1 if the move might close a cycle.
    """
    follower = graph[JOB + ahead, mover]
    if follower == target or (
        graph[REACH + ahead, follower] >= graph[REACH + ahead, target] + graph[TIME, follower]
        and graph[REACH + back, target] >= graph[REACH + back, follower] + graph[TIME, target]
    ):
        return -1
    x, clock = mover, graph[REACH + back, graph[MACHINE + back, mover]]
    while x != target:
        x = graph[MACHINE + ahead, x]
        graph[SPARE, x] = max(clock, graph[REACH + back, graph[JOB + back, x]])
        clock = graph[SPARE, x] + graph[TIME, x]
    tail = graph[TIME, mover] + max(
        graph[REACH + ahead, graph[MACHINE + ahead, target]], graph[REACH + ahead, follower]
    )
    longest = max(clock, graph[REACH + back, graph[JOB + back, mover]]) + tail
    while x != mover:
        tail = graph[TIME, x] + max(tail, graph[REACH + ahead, graph[JOB + ahead, x]])
        longest = max(longest, graph[SPARE, x] + tail)
        x = graph[MACHINE + back, x]
    return np.int64(longest)


@njit
def move(graph: np.ndarray, mover: int, target: int, ahead: int) -> None:
    back, direction = 1 - ahead, 2 * ahead - 1
    before, after, beyond = graph[MACHINE + back, mover], graph[MACHINE + ahead, mover], graph[MACHINE + ahead, target]
    graph[MACHINE + ahead, before], graph[MACHINE + back, after] = after, before
    graph[MACHINE + ahead, target], graph[MACHINE + back, mover] = mover, target
    graph[MACHINE + ahead, mover], graph[MACHINE + back, beyond] = beyond, mover
    # Between the two in the order, whatever depends on the mover goes along with it.
    start, end = np.int64(graph[PLACE, mover]), np.int64(graph[PLACE, target])
    free, carried = start, 0
    for offset in range(abs(end - start) + 1):
        x = graph[ORDER, np.uint64(start + direction * offset)]
        if x == mover or graph[MARK, graph[JOB + back, x]] or graph[MARK, graph[MACHINE + back, x]]:
            graph[MARK, x], graph[SPARE, carried] = 1, x
            carried += 1
        else:
            graph[ORDER, np.uint64(free)], graph[PLACE, x] = x, free
            free += direction
    for index in range(carried):
        x = graph[SPARE, index]
        graph[ORDER, np.uint64(free)], graph[PLACE, x], graph[MARK, x] = x, free, 0
        free += direction
    update(graph, min(start, end), max(start, end))


@njit
def read_order(graph: np.ndarray, order: np.ndarray) -> None:
    for place in range(len(order)):
        order[place] = graph[ORDER, place]


def last_operations(job: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.append(job[1:] != job[:-1], True)).astype(np.uint64)
