"""Algorithm 1 of the MATHMO paper, with several iterations in flight."""

from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait

import numpy as np

from mathmo import pareto
from mathmo.algorithm.history import History, Request
from mathmo.algorithm.study import Study
from mathmo.program import Program


def bilevel_search(study: Study, pool: Executor) -> None:
    pending: dict[Future[bool], Request] = {}
    while True:
        while study.has_room(len(pending)) and (frameworks := study.frameworks()):  # lines 2 and 4
            number, rng = study.next_iteration()
            history = study.history(list(pending.values()))
            request = study.strategy(frameworks, history, rng)  # lines 5 and 6
            pending[pool.submit(iterate, study, request, history, number, rng)] = request
        done, _ = wait(pending, study.seconds_until_cut(), FIRST_COMPLETED)
        if not done:
            return
        for future in done:
            request = pending.pop(future)
            if not future.result():
                study.retire(request.framework)


def iterate(study: Study, request: Request, history: History, number: int, rng: np.random.Generator) -> bool:
    """The lower level. False if the framework has nothing new to offer."""
    candidates = study.proposer.propose(request, history, rng)  # line 7
    estimates = study.surrogate.predict(candidates, history, rng) if request.screened else {}  # line 8
    ranked = sorted(candidates, key=lambda candidate: promise(estimates.get(candidate.identity), history), reverse=True)
    chosen: Program | None = next(filter(study.claim, ranked), None)  # line 9
    if chosen:
        estimate = estimates.get(chosen.identity)
        predicted = None if estimate is None else history.scale.from_unit(estimate.mean(axis=0))
        study.evaluate(chosen, number, predicted)  # lines 10 and 11
    return chosen is not None


def promise(draws: np.ndarray | None, history: History) -> tuple[float, float]:
    """Expected hypervolume improvement (C.3), then nearness to the front, since often no candidate improves on it."""
    if draws is None:
        return np.inf, 0.0  # what cannot be predicted must be tried
    return pareto.improvements(draws, history.front).mean(), -pareto.shortfall(draws.mean(axis=0), history.front)
