"""Algorithm 1 of the MATHMO paper, with several iterations in flight."""

from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait

import numpy as np

from mathmo import pareto
from mathmo.algorithm.history import History, Request
from mathmo.algorithm.search import Search


def bilevel_search(search: Search, pool: Executor) -> None:
    pending: dict[Future[None], Sequence[Request]] = {}
    while True:
        while search.has_room(len(pending)):  # line 4
            history, rng = search.look_ahead([request for each in pending.values() for request in each])
            if not (frameworks := search.frameworks(history)):  # line 2
                break
            requests = search.strategy(frameworks, history, rng)  # lines 5 and 6
            search.begin(history.number)
            pending[pool.submit(iterate, search, requests, history, rng)] = requests
        done, _ = wait(pending, search.seconds_until_cut(), FIRST_COMPLETED)
        if not done:
            return
        for future in done:
            del pending[future]
            future.result()


def iterate(search: Search, requests: Sequence[Request], history: History, rng: np.random.Generator) -> None:
    """The lower level: propose, screen, evaluate one."""
    candidates = [each for request in requests for each in search.proposer.propose(request, history, rng)]  # line 7
    estimates = search.surrogate.predict(candidates, history, rng) if requests[0].screened else {}  # line 8
    ranked = sorted(candidates, key=lambda candidate: promise(estimates.get(candidate.identity), history), reverse=True)
    if chosen := next(filter(search.study.claim, ranked), None):  # line 9
        search.evaluate(chosen, history, estimates.get(chosen.identity))  # lines 10 and 11
    else:
        search.came_up_empty(requests, history, outrun=bool(candidates))


def promise(draws: np.ndarray | None, history: History) -> tuple[float, ...]:
    """Expected hypervolume improvement (C.3). Often all have none, so then nearness to the bounds and the front."""
    if draws is None:
        return (np.inf,)  # what cannot be predicted must be tried
    gains = pareto.improvements(draws, history.front) * (draws <= history.limits).all(axis=1)
    mean = draws.mean(axis=0)
    return gains.mean(), -(mean - history.limits).max(initial=0), -pareto.shortfall(mean, history.front)
