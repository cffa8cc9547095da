"""The built-in proposer: samples, mutates and crosses the settings of families."""

import dataclasses
import itertools
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from mathmo.algorithm.history import History, Request
from mathmo.family import Choice, Family, Range, Settings
from mathmo.program import Framework, Program
from mathmo.trial import Result, Trial

CANDIDATES, ATTEMPTS, ATTEMPTS_FOR_ONE = 16, 40, 200
OPERATIONS = ("sample", "mutate", "mutate", "cross")
Options = Iterable[tuple[Family, Settings]]


class FamilyProposer:
    def __init__(self, families: Sequence[Family]) -> None:
        self.families = families

    def frameworks(self, history: History) -> list[Framework]:
        return list(dict.fromkeys(family.framework for family in self.families))

    def propose(self, request: Request, history: History, rng: np.random.Generator) -> list[Program]:
        families = [family for family in self.families if request.framework in (None, family.framework)]
        seed = int(rng.integers(2**31))
        if not request.operation:
            programs = _fresh(_starts(families), history, 1) or _fresh(_variations(families, history, rng), history)
        else:
            stages = _offspring(families, request, rng)
            programs = next(filter(None, (_fresh(options, history) for options in stages)), [])
        return [
            dataclasses.replace(each, settings={**each.settings, "seed": seed}) if "seed" in each.settings else each
            for each in programs
        ]

    def repair(self, program: Program, failure: Result) -> None:
        return None

    def excuse(self, history: History) -> None:
        return None


def _members(family: Family, trials: Sequence[Trial]) -> list[Trial]:
    return [trial for trial in trials if (trial.program.origin, trial.program.name) == ("family", family.name)]


def _fresh(options: Options, history: History, count: int = CANDIDATES) -> list[Program]:
    """Distinct programs that no job has claimed."""
    found, met = dict[str, Program](), set[str]()
    for attempt, (family, settings) in enumerate(options):
        if len(found) == count or attempt >= (ATTEMPTS if found else ATTEMPTS_FOR_ONE):
            break
        if (option := f"{family.name} {settings}") not in met:
            met.add(option)
            if (program := family.program(settings, history.succeeded)) and program.identity not in history.claimed:
                found.setdefault(program.identity, program)
    return list(found.values())


def _starts(families: Sequence[Family]) -> Options:
    """Every family's first start, then every family's second, and so on."""
    ranked = [(rank, family, start) for family in families for rank, start in enumerate(family.starts)]
    return [(family, start) for _, family, start in sorted(ranked, key=lambda entry: entry[0])]


def _variations(families: Sequence[Family], history: History, rng: np.random.Generator) -> Options:
    """Of each family's own front, and most often across its widest gaps."""
    gaps = [_gaps(history.best_of(history.members(family.name)), history, rng) for family in families]
    while True:
        index = int(rng.integers(len(families)))
        yield families[index], _child(families[index], *next(gaps[index]), OPERATIONS[rng.integers(4)], rng)


def _gaps(front: Sequence[Trial], history: History, rng: np.random.Generator) -> Iterator[tuple[Settings, Settings]]:
    """Neighbours on a sorted front, drawn by the width of the gap between them, in either order."""
    settings = [trial.program.settings for trial in front] or [{}]
    if len(settings) == 1:
        yield from itertools.repeat((settings[0], settings[0]))
    edges = np.cumsum(np.linalg.norm(np.diff(history.points(front), axis=0), axis=1) + 1e-9)
    while True:
        left = int(edges.searchsorted(edges[-1] * rng.random()))
        yield (settings[left], settings[left + 1]) if rng.random() < 0.5 else (settings[left + 1], settings[left])


def _offspring(families: Sequence[Family], request: Request, rng: np.random.Generator) -> Iterator[Options]:
    """What a strategy asks for by name, and then what to fall back on if that gives nothing new."""

    def children() -> Options:
        while True:
            family = kin[rng.integers(len(kin))]
            settings = [trial.program.settings for trial in _members(family, request.parents)]
            operation = OPERATIONS[rng.integers(1, 4)] if request.operation == "improve" else str(request.operation)
            yield family, _child(family, settings[-1], settings[0], operation, rng)

    kin = [family for family in families if _members(family, request.parents)]
    others = [family for family in families if family not in kin]
    # An LLM that is asked for a better program may change its approach, and so may this.
    afresh = request.operation == "differ" or (request.operation == "improve" and rng.random() < 1 / len(OPERATIONS))
    if kin and not afresh:
        yield children()
    yield from (_samples(among, rng) for among in (others, kin) if among)


def _samples(families: Sequence[Family], rng: np.random.Generator) -> Options:
    """Without feedback. A family's starts come first, as they are what is known before any trial."""
    starts = [iter(family.starts) for family in families]
    while True:
        index = int(rng.integers(len(families)))
        yield from ((families[index], start) for start in starts[index])
        yield families[index], _child(families[index], {}, {}, "sample", rng)


def _child(family: Family, first: Settings, second: Settings, operation: str, rng: np.random.Generator) -> Settings:
    part = {"restructure": Choice, "tune": Range}.get(operation, object)
    mutable = [name for name, axis in family.space.items() if isinstance(axis, part)] or family.space
    child = {}
    for name, axis in family.space.items():
        if operation == "sample" or name not in first or name not in second:  # a family may change between trials
            child[name] = axis.sample(rng)
        elif operation == "cross" and first is not second:
            child[name] = axis.cross(first[name], second[name], rng)
        else:
            child[name] = axis.mutate(first[name], rng) if name in mutable and rng.random() < 0.5 else first[name]
    return child
