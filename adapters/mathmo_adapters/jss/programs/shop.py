import numpy as np
from numba import njit

PROOF: dict[str, bool] = {}
"""`PROOF["optimal"]` says whether the last schedule was proved to be the shortest."""


class Shop:
    """The operations that take time, numbered job by job, with whole durations."""

    def __init__(self, machines: np.ndarray, durations: np.ndarray) -> None:
        self.given = np.asarray(durations)
        self.real = self.given > 0
        self.job = np.ascontiguousarray(np.nonzero(self.real)[0])
        self.machine = np.asarray(machines, dtype=np.int64)[self.real]
        self.scale, times = 1, self.given[self.real]
        while times.dtype.kind == "f" and self.scale < 1e6 and (abs(times * self.scale % 1 - 0.5) < 0.5 - 1e-7).any():
            self.scale *= 10
        self.time = np.ceil(times * self.scale - 1e-7).astype(np.int64)

    def schedule(self, start: np.ndarray) -> np.ndarray:
        """Start times in the caller's shape and unit. An operation of no duration starts as the one before it ends."""
        starts = np.zeros(self.real.shape)
        starts[self.real] = start / self.scale
        return starts if self.real.all() else np.where(self.real, starts, np.maximum.accumulate(starts + self.given, 1))


@njit
def dispatch(job: np.ndarray, machine: np.ndarray, time: np.ndarray, priority: np.ndarray) -> np.ndarray:
    """Operations in order of starting, when each idle machine takes the waiting one with the highest priority."""
    n = len(job)
    order, waiting = np.empty(n, np.int64), np.empty(n, np.int64)
    job_free, machine_free, jobs = np.zeros(job[-1] + 1, np.int64), np.zeros(largest(machine) + 1, np.int64), 0
    for operation in range(n):
        if operation == 0 or job[operation] != job[operation - 1]:
            waiting[jobs] = operation
            jobs += 1
    for place in range(n):
        pick, soonest = 0, 1 << 62
        for index in range(jobs):
            start = max(job_free[job[waiting[index]]], machine_free[machine[waiting[index]]])
            if start < soonest or (start == soonest and priority[waiting[index]] > priority[waiting[pick]]):
                pick, soonest = index, start
        order[place] = operation = waiting[pick]
        job_free[job[operation]] = machine_free[machine[operation]] = soonest + time[operation]
        if operation + 1 < n and job[operation + 1] == job[operation]:
            waiting[pick] += 1
        else:
            jobs -= 1
            waiting[pick] = waiting[jobs]
    return order


@njit
def largest(values: np.ndarray) -> int:
    most = values[0]
    for value in values:
        most = max(most, value)
    return most


@njit
def earliest_starts(job: np.ndarray, machine: np.ndarray, time: np.ndarray, order: np.ndarray) -> np.ndarray:
    """When each operation starts, if they are scheduled one by one in this order."""
    start = np.empty(len(job), np.int64)
    job_free, machine_free = np.zeros(job[-1] + 1, np.int64), np.zeros(largest(machine) + 1, np.int64)
    for operation in order:
        start[operation] = max(job_free[job[operation]], machine_free[machine[operation]])
        job_free[job[operation]] = machine_free[machine[operation]] = start[operation] + time[operation]
    return start


def work_after(shop: Shop) -> np.ndarray:
    """For each operation, the duration of the rest of its job."""
    total = np.cumsum(shop.time)
    return total[np.searchsorted(shop.job, shop.job, side="right") - 1] - total


def work_before(shop: Shop) -> np.ndarray:
    total = np.cumsum(shop.time) - shop.time
    return total - total[np.searchsorted(shop.job, shop.job)]


def first_order(shop: Shop) -> np.ndarray:
    """By the rule of most work remaining."""
    return dispatch(shop.job, shop.machine, shop.time, work_after(shop) + shop.time.astype(float))
