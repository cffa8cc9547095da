"""The tables of a benchmark. Each function gives the rows for one problem."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import stats

from mathmo import pareto
from mathmo.experiments import judging, screening
from mathmo.experiments.plan import JUDGE
from mathmo.experiments.pool import Pool
from mathmo.objective import SECONDS
from mathmo.run import Run
from mathmo.summary import number, scores_line
from mathmo.trial import Trial

Row = dict[str, Any]
OURS, PAPER, RESAMPLES = "gain", "paper", 4000


@dataclass(frozen=True)
class Estimate:
    """With its 95% interval, which one seed does not give."""

    value: float
    low: float | None = None
    high: float | None = None

    @classmethod
    def of(cls, samples: Any) -> "Estimate":
        """The mean, by Student's t."""
        mean, count = float(np.mean(samples)), len(samples)
        if count < 2:
            return cls(mean)
        half = float(stats.t.ppf(0.975, count - 1) * np.std(samples, ddof=1) / count**0.5)
        return cls(mean, mean - half, mean + half)

    def __str__(self) -> str:
        return f"{self.value:.3f}" + ("" if self.low is None else f" ({self.low:.3f} to {self.high:.3f})")


def against_rivals(pool: Pool) -> Iterator[Row]:
    """The default's regret as a share of others', with bootstrap intervals, and its time as a share of `paper`'s.

    Regret is the hypervolume short of the front of all runs pooled. The times are medians, each until a run has the
    hypervolume that `paper` ends with on the same seed.
    """
    rivals = [name for name in pool.runs if name not in (OURS, PAPER)]
    row: Row = {}
    if OURS in pool.runs and rivals:
        best = min(rivals, key=lambda name: pool.regrets(name).mean())
        row |= {"Best rival": best, "Share of its regret": _ratio(pool.regrets(OURS), pool.regrets(best))}
    if OURS in pool.runs and PAPER in pool.runs:
        ours, theirs = (np.median(pool.seconds_to(name, pool.growth[PAPER][:, -1])) for name in (OURS, PAPER))
        row |= {"Share of paper's regret": _ratio(pool.regrets(OURS), pool.regrets(PAPER))}
        row |= {"Share of paper's time": float(ours / theirs) if ours < np.inf and theirs else "never"}
    yield from [row] if row else []


def _ratio(ours: np.ndarray, theirs: np.ndarray) -> Estimate | None:
    if not theirs.mean():
        return None
    rng = np.random.default_rng(0)
    above, below = (rng.choice(each, (RESAMPLES, len(each))).mean(axis=1) for each in (ours, theirs))
    bounds = np.quantile(above / below, [0.025, 0.975]).tolist() if len(ours) > 1 and below.all() else []
    return Estimate(float(ours.mean() / theirs.mean()), *bounds)


def hypervolume(pool: Pool) -> Iterator[Row]:
    """Tables 1 and 5, and consistency across seeds (B.4). All runs of a problem share one scale."""
    for name, growth in pool.growth.items():
        final = growth[:, -1]
        row = {"Strategy": name, "Hypervolume": Estimate.of(final), "Regret": float(pool.regrets(name).mean())}
        row |= {"SD over seeds": float(final.std(ddof=1)) if len(final) > 1 else None}
        row |= {"Seconds": float(pool.seconds[name][:, -1].mean())}
        if PAPER in pool.runs:
            times = pool.seconds_to(name, pool.growth[PAPER][:, -1])
            median = float(np.median(times)) if np.median(times) < np.inf else "never"
            row |= {"Seeds that match paper": int(np.isfinite(times).sum()), "Median seconds to match": median}
        yield row


def baselines(pool: Pool) -> Iterator[Row]:
    """B.2: for each strategy, how many of its runs have a model that is at least as good as the baseline throughout."""

    def matches(run: Run, baseline: Trial) -> bool:
        costs = pareto.costs(pool.objectives, [trial.scores for trial in [baseline, *pool.working(run)]])
        return pareto.shortfall(costs[0], costs[1:]) >= -1e-12

    for trial in pool.standard.baselines:
        if trial.ok:
            scores = scores_line(trial, pool.objectives) + ", proved optimal" * all(trial.search.proved)
            counts = {name: sum(matches(run, trial) for run in runs) for name, runs in pool.runs.items()}
        else:
            scores, counts = trial.status, {}
        yield {"Baseline": trial.id, "Scores": scores} | counts


def instances(pool: Pool) -> Iterator[Row]:
    """Tables 3 and 4: the first objective and the time, of each baseline and of each run's best model on it.

    A strategy's figures are medians over its seeds.
    """
    if SECONDS.name not in [objective.name for objective in pool.objectives[1:]]:
        return
    first, records = pool.objectives[0], pool.standard.problem.search
    groups = {trial.id: [trial] for trial in pool.standard.baselines if trial.ok}
    for name, runs in pool.runs.items():
        groups[name] = [best[0] for run in runs if (best := pareto.front(pool.objectives, pool.working(run)))]
    headings = [f"{index}: {record.name}".rstrip(": ") for index, record in enumerate(records, 1)]
    for name, trials in groups.items():
        scores = [trial.search.scores.by_instance for trial in trials]
        if scores and all(len(each.get(first.name, ())) == len(records) for each in scores):
            medians = np.median([[each[first.name], each[SECONDS.name]] for each in scores], axis=0)
            cells = [f"{number(first.name, value)}, {number(SECONDS.name, seconds)}" for value, seconds in medians.T]
            yield {"Solver": name} | dict(zip(headings, cells, strict=True))


def removal(pool: Pool) -> Iterator[Row]:
    """B.4: the percentage of a run's hypervolume that is lost without each framework's models."""
    for framework in dict.fromkeys(trial.program.framework for trial in pool.trials):
        row: Row = {"Framework": framework}
        for name in (name for name in (OURS, PAPER) if name in pool.runs):
            whole = [trials for run in pool.runs[name] if (trials := pool.working(run))]
            rest = [[trial for trial in trials if trial.program.framework != framework] for trials in whole]
            lost = [100 * (1 - pool.hypervolume(b) / pool.hypervolume(a)) for a, b in zip(whole, rest, strict=True)]
            row[name] = Estimate.of(lost) if lost else None
        yield from [row] if len(row) > 1 else []


def surrogate(pool: Pool) -> Iterator[Row]:
    """B.7: the percentage that one step adds to the hypervolume, with the surrogate's choice and with a random one.

    The steps are those of `paper`, on up to five seeds, that had several candidates.
    """
    runs = pool.runs.get(screening.STRATEGY, [])
    if steps := [step for run in runs for step in screening.steps(run, pool.iterations, pool.scale)]:
        middle = np.median([step.evaluated for step in steps])
        yield {
            "Steps": len(steps),
            "Screened": Estimate.of([100 * step.screened for step in steps]),
            "Random": Estimate.of([100 * step.random for step in steps]),
            "NRMSE, earlier steps": screening.nrmse([step for step in steps if step.evaluated <= middle]),
            "NRMSE, later steps": screening.nrmse([step for step in steps if step.evaluated > middle]),
        }


def judge(pool: Pool) -> Iterator[Row]:
    """5.3 and B.8: Spearman's rho with two proxies of complexity, and Pearson's r between four reference sets."""
    if objective := judging.subjective(pool.objectives):
        row: Row = {"Models": len(pool.models)}
        for name, pairs in judging.proxies(pool.models, objective):
            rho, p = stats.spearmanr(*pairs.T)
            row |= {f"With {name}": float(rho), f"p, {name}": float(p)}
        agreements = judging.agreements(pool.folder / JUDGE)
        yield row | {"Least r": min(agreements, default=None), "Greatest r": max(agreements, default=None)}


TABLES: dict[str, Callable[[Pool], Iterator[Row]]] = {
    "The default against the others": against_rivals,
    "Hypervolume by strategy": hypervolume,
    "Baselines": baselines,
    "Each instance": instances,
    "Removing a framework": removal,
    "Screening": surrogate,
    "The judge": judge,
}
