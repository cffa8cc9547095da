import numpy as np
from numba import njit

from .shop import Shop, work_after, work_before


@njit
def preemptive_makespan(machine: np.ndarray, head: np.ndarray, left: np.ndarray, tail: np.ndarray) -> int:
    """Jackson's rule on each machine alone, for operations sorted by machine: always run the longest tail."""
    bound = first = 0
    while first < len(machine):
        end, clock = first, 0
        while end < len(machine) and machine[end] == machine[first]:
            end += 1
        while clock < 1 << 62:
            running, arrival = -1, 1 << 62
            for index in range(first, end):
                if head[index] > clock:
                    arrival = min(arrival, head[index])
                elif left[index] and (running < 0 or tail[index] > tail[running]):
                    running = index
            if running >= 0:
                arrival = min(arrival, clock + left[running])
                left[running] -= arrival - clock
                bound = max(bound, arrival + tail[running])
            clock = arrival
        first = end
    return bound


def lower_bound(shop: Shop) -> int:
    """No schedule is shorter than this."""
    by_machine = np.argsort(shop.machine, kind="stable")
    columns = shop.machine, work_before(shop), shop.time, work_after(shop)
    return preemptive_makespan(*(column[by_machine] for column in columns))
