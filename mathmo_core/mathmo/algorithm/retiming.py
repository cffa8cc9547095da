"""Times from unlike machines cannot be compared, so whatever could be on the front is timed again on one worker."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from statistics import median
from urllib.parse import urlsplit

from mathmo import pareto
from mathmo.algorithm.study import Study
from mathmo.objective import SECONDS
from mathmo.trial import Trial


def is_due(study: Study) -> bool:
    timed = SECONDS in study.problem.kind.objectives
    return timed and any(trial.search.worker != study.machines.timekeeper() for trial in study.run.trials if trial.ok)


def retime(study: Study, pool: Executor) -> None:
    """New times may bring other models to the front, so this goes on until it is settled."""
    ratios, tried = defaultdict[str, list[float]](list), set[tuple[str, str]]()
    while True:
        keeper = study.machines.timekeeper()
        contenders = {trial.id: trial for trial in _contenders(study, keeper, ratios) if trial.search.worker != keeper}
        if not (due := [trial for trial in contenders.values() if (trial.id, keeper) not in tried]):
            return
        tried |= {(trial.id, keeper) for trial in due}
        for old, new in zip(due, pool.map(study.retime, due), strict=True):
            ratios[_machine(old)].append(new.scores[SECONDS.name] / max(old.scores[SECONDS.name], 1e-9))


def _contenders(study: Study, keeper: str, ratios: Mapping[str, Sequence[float]]) -> list[Trial]:
    """The front, the baselines, those that only a slow machine keeps off the front, and a probe of each machine."""
    run, history = study.run, study.history()
    away = [trial for trial in history.succeeded if trial.search.worker != keeper]
    rescaled = {
        trial.id: trial.with_score(SECONDS.name, trial.scores[SECONDS.name] * median(ratios[_machine(trial)]))
        for trial in away
        if _machine(trial) in ratios
    }
    hidden = pareto.front(run.objectives, [rescaled.get(trial.id, trial) for trial in history.succeeded])
    dearest_first = sorted(away, key=lambda trial: -trial.search.wall_seconds)
    probes = {_machine(trial): trial for trial in dearest_first if _machine(trial) not in ratios}
    listed = [*run.front, *run.picks.values(), *run.baselines, *probes.values(), *(run[trial.id] for trial in hidden)]
    return [trial for trial in listed if trial.ok]


def _machine(trial: Trial) -> str:
    return urlsplit(trial.search.worker).hostname or ""
