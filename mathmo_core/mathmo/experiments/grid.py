"""Runs problems x strategies x seeds. Each run evaluates one model at a time, and several runs go side by side."""

import contextlib
import dataclasses
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from mathmo.algorithm import retiming
from mathmo.algorithm.loop import bilevel_search
from mathmo.algorithm.strategies import STRATEGIES
from mathmo.api import header_for, understand
from mathmo.errors import InputError, printable, unknown
from mathmo.evaluation import machines_for, measure
from mathmo.experiments import judging, screening
from mathmo.experiments.plan import BASELINES, JUDGE, SHARED, Plan, make_folder
from mathmo.experiments.pool import Pool
from mathmo.experiments.replay import Recordings, Replay
from mathmo.experiments.results import Results
from mathmo.problem import Problem
from mathmo.registry import Recipe, Registry
from mathmo.run import Run
from mathmo.runner.machines import Machines
from mathmo.session import Session, check_searchable, resumable, session
from mathmo.settings import LLM_ITERATIONS, Settings
from mathmo.store import ProblemRecord, Store, slug
from mathmo.usage import Usage

MOST_SEEDS = 1000


def bench(
    *problems: Problem | str | Path,
    strategies: Sequence[str] | None = None,
    seeds: int | None = None,
    out: str | Path | None = None,
    progress: bool = True,
    **options: Any,
) -> Results:
    """Compare strategies, and write tables and plots to the folder `out`. The same call again goes on from there.

    Without `problems`, those of the paper. `options` are the fields of `Settings`.
    """
    registry, folder, seeds = Registry(), Path(out or "runs/bench"), 10 if seeds is None else seeds
    strategies = _strategies(strategies)
    if not isinstance(seeds, int) or not 1 <= seeds <= MOST_SEEDS:
        raise InputError(f"seeds={seeds!r} is not valid: it must be a count from 1 to {MOST_SEEDS}.")
    for name in sorted(options.keys() - (Settings.model_fields.keys() - {"time", "seed", "strategy", "families"})):
        raise InputError(f"A benchmark has no setting {name!r}.")
    # With an LLM it is the paper's pure method, so that the families do not do the strategies' work for them.
    options = {"iterations": LLM_ITERATIONS} | {name: value for name, value in options.items() if value is not None}
    options |= {"families": False} if options.get("llm") else {}
    named = problems or [adapter.name for adapter, _ in registry.adapters() if adapter.in_paper]
    series = [Series(*understand(problem, (), options, registry), registry, folder, progress) for problem in named]
    settings, names = series[0].settings, [each.folder.name for each in series]
    if len(set(names)) < len(names) or not settings.iterations:
        raise InputError("A benchmark needs at least one iteration, and no two problems with the same name.")
    plan = Plan(names, strategies, seeds, settings.iterations, settings.model_dump(mode="json", include=SHARED))
    make_folder(folder)
    with resumable("the same command"), Store(folder).writing():
        plan.save(folder)
        for each in series:
            each.complete(plan)
        results = Results(folder, plan)
        results.save()
    return results


def _strategies(given: Sequence[str] | None) -> list[str]:
    listed = ",".join([given] if isinstance(given, str) else given or STRATEGIES)
    names = list(dict.fromkeys(listed.lower().replace(",", " ").split())) or [listed]
    for name in (name for name in names if name not in STRATEGIES):
        raise unknown("strategy", name, STRATEGIES)
    return names


@dataclasses.dataclass
class Series:
    """All the runs of one problem."""

    problem: Problem
    recipe: Recipe | None
    settings: Settings
    registry: Registry
    root: Path
    visible: bool

    def __post_init__(self) -> None:
        check_searchable(self.problem, self.settings, self.registry)
        self.folder = self.root / slug(self.problem.name)
        self._references: list[str] = []

    def complete(self, plan: Plan) -> None:
        with self._session(BASELINES, self._with_peers(), None, iterations=0) as work:
            if not work.run.header.finished or work.baselines_due():
                self._say("baselines")
                work.complete()
            self._references = work.run.header.references
        if due := [(strategy, seed) for strategy, seed in plan.runs() if not self._done(f"{strategy}-{seed}", plan)]:
            (self.folder / JUDGE).unlink(missing_ok=True)
            self._search_all(due)
        if (objective := judging.subjective(self.problem.kind.objectives)) and not (self.folder / JUDGE).exists():
            self._say("the judge, against other reference sets")
            with self._session(BASELINES, self.problem, None, iterations=0) as work:
                models = [trial for _, trial in Pool(self.folder, plan).models]
                judging.rejudge(work.study.judge, objective, models, self.folder / JUDGE)

    def _with_peers(self) -> Problem:
        """A peer may need a package that the problem's models may not use. Without it, the peer is left out."""
        peers, packages = [], set(self.problem.allowed)
        for peer in self.registry.peers(self.problem):
            if missing := sorted(name for name in peer.dependencies if not find_spec(name)):
                self._say(f"{peer.name} is left out, since {missing[0]} is not installed")
            else:
                peers.append(peer)
                packages |= peer.dependencies
        baselines = [*self.problem.baselines, *peers]
        return dataclasses.replace(self.problem, baselines=baselines, packages=sorted(packages))

    def _done(self, name: str, plan: Plan) -> bool:
        if not (self.folder / name / "run.json").exists():
            return False
        run = Run(Store(self.folder / name))
        return run.header.finished and (run.header.settings.iterations or 0) >= plan.iterations and not run.damaged

    def _search_all(self, due: list[tuple[str, int]]) -> None:
        recordings: Recordings = {}
        capped = self.settings.max_tokens or self.settings.max_cost  # runs side by side could pass it between them
        most = 1 if capped else self.settings.at_once

        def search(strategy: str, seed: int) -> Run:
            with machines.slot(most):
                return self._search(strategy, seed, Replay(machines, recordings))

        with machines_for(self.problem, self.registry, self.settings) as machines, machines.pool(most) as pool:
            families = self.registry.families(self.problem) if self.settings.families else []
            for program in filter(None, (family.first() for family in families)):  # or one run would pay to compile
                measure(program, self.problem, self.problem.search[:1], machines)
            for count, future in enumerate(as_completed([pool.submit(search, *each) for each in due]), 1):
                self._say(f"{future.result().folder.name} is done, {count} of {len(due)}")

    def _search(self, strategy: str, seed: int, replay: Replay) -> Run:
        with self._session(f"{strategy}-{seed}", self.problem, replay, strategy=strategy, seed=seed, jobs=1) as work:
            work.run.revise(finished=False, references=self._references)
            if work.llm:
                work.llm.prepare()
            (search,) = work.searches().values()
            search.budget = dataclasses.replace(search.budget, in_flight=1)
            if strategy == screening.STRATEGY and seed < screening.SEEDS:
                search.surrogate = screening.Controlled(search.surrogate, work.study, replay)
            with ThreadPoolExecutor(1) as pool:
                bilevel_search(search, pool)
                if retiming.is_due(work.study):
                    retiming.retime(work.study, pool)
            work.run.revise(finished=True)
            return work.run

    @contextlib.contextmanager
    def _session(self, name: str, problem: Problem, machines: Machines | None, **changes: Any) -> Iterator[Session]:
        store, settings = Store(self.folder / name), self.settings.model_copy(update=changes)
        if not (store.folder / "run.json").exists():
            store.discard()  # what a kill left of it
            Store.create(store.folder, header_for(problem, self.recipe, settings))
        with store.writing():
            run = Run(store)
            if ProblemRecord.of(problem).identity != run.problem.identity:
                raise InputError(
                    f"The data or objectives have changed since {self.folder} was begun. Use a new folder."
                )
            with session(run, problem, settings, self.registry, False, machines) as work:
                if work.llm and (settings.max_tokens or settings.max_cost):  # the caps are on the whole benchmark
                    others = (log.parent for log in self.root.glob("*/*/llm.jsonl") if log.parent != store.folder)
                    work.llm.chat.ledger.usage.add(
                        Usage.of(line for each in others for line in Store(each).exchanges())
                    )
                yield work

    def _say(self, news: str) -> None:
        if self.visible:
            print(printable(f"{self.problem.name}: {news}"), file=sys.stderr, flush=True)
