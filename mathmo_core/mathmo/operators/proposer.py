"""The built-in proposer: samples, mutates and crosses the settings of families."""

import dataclasses
import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from mathmo.algorithm.history import History, Request
from mathmo.family import Choice, Family, Range, Settings
from mathmo.program import Framework, Program
from mathmo.trial import Result, Trial

CANDIDATES, ATTEMPTS = 16, 400
OPERATIONS = ("sample", "mutate", "mutate", "cross")
Options = Iterator[tuple[Family, Settings]]


class FamilyProposer:
    def __init__(self, families: Sequence[Family]) -> None:
        self.families = families

    def frameworks(self, history: History) -> list[Framework]:
        return list(dict.fromkeys(family.framework for family in self.families))

    def propose(self, request: Request, history: History, rng: np.random.Generator) -> list[Program]:
        families = [family for family in self.families if request.framework in (None, family.framework)]
        seen = {trial.program.identity for trial in history.trials}
        seed = int(rng.integers(2**31))

        def fresh(options: Options) -> Iterator[Program]:
            for family, settings in options:
                if (program := family.program(settings, history.succeeded)) and program.identity not in seen:
                    seen.add(program.identity)
                    seeded = {"seed": seed} if "seed" in program.settings else {}
                    yield dataclasses.replace(program, settings={**program.settings, **seeded})

        if request.operation:
            return list(itertools.islice(fresh(_offspring(families, request, rng)), CANDIDATES))
        # A job that is still running may have taken a start, and then this one takes the next.
        running = sum(other.framework == request.framework for other in history.pending)
        opening = list(fresh(iter(_starts(families))))
        if len(opening) > running:
            return opening[running : running + 1]
        return list(itertools.islice(fresh(_variations(families, history, rng)), CANDIDATES))

    def repair(self, program: Program, failure: Result) -> None:
        return None

    def excuse(self, history: History) -> None:
        return None


def members(family: Family, trials: Sequence[Trial]) -> list[Trial]:
    return [trial for trial in trials if (trial.program.origin, trial.program.name) == ("family", family.name)]


def _starts(families: Sequence[Family]) -> list[tuple[Family, Settings]]:
    """Every family's first start, then every family's second, and so on."""
    ranked = [(rank, family, start) for family in families for rank, start in enumerate(family.starts)]
    return [(family, start) for _, family, start in sorted(ranked, key=lambda entry: entry[0])]


def _samples(families: Sequence[Family], rng: np.random.Generator) -> Options:
    """Without feedback. A family's starts come first, as they are what is known before any trial."""
    for _ in range(ATTEMPTS):
        family = families[rng.integers(len(families))]
        yield from ((family, start) for start in family.starts)
        yield family, _child(family, {}, {}, "sample", rng)


def _offspring(families: Sequence[Family], request: Request, rng: np.random.Generator) -> Options:
    """What a strategy asks for by name, and samples if that gives nothing new."""
    kin = [family for family in families if members(family, request.parents)]
    # An LLM that is asked for a better program may change its approach, and so may this.
    afresh = request.operation == "differ" or (request.operation == "improve" and rng.choice(OPERATIONS) == "sample")
    for _ in range(ATTEMPTS if kin and not afresh else 0):
        family = kin[rng.integers(len(kin))]
        settings = [trial.program.settings for trial in members(family, request.parents)]
        operation = rng.choice(OPERATIONS[1:]) if request.operation == "improve" else request.operation
        yield family, _child(family, settings[-1], settings[0], str(operation), rng)
    yield from _samples([family for family in families if family not in kin] or families, rng)
    yield from _samples(families, rng)


def _variations(families: Sequence[Family], history: History, rng: np.random.Generator) -> Options:
    """Of each family's own front."""
    best = [history.best_of(members(family, history.trials)) for family in families]
    points = [history.points(trials) for trials in best]
    for _ in range(ATTEMPTS):
        index = int(rng.integers(len(families)))
        sides = _across_a_gap(points[index], rng) if best[index] else ()
        first, second = [best[index][side].program.settings for side in sides] or ({}, {})
        yield families[index], _child(families[index], first, second, rng.choice(OPERATIONS), rng)


def _child(family: Family, first: Settings, second: Settings, operation: str, rng: np.random.Generator) -> Settings:
    part = {"restructure": Choice, "tune": Range}.get(operation, object)
    part = part if any(isinstance(axis, part) for axis in family.space.values()) else object
    child = {}
    for name, axis in family.space.items():
        if operation == "sample" or name not in first or name not in second:  # a family may change between trials
            child[name] = axis.sample(rng)
        elif operation == "cross" and first is not second:
            child[name] = axis.cross(first[name], second[name], rng)
        else:
            child[name] = (
                axis.mutate(first[name], rng) if isinstance(axis, part) and rng.random() < 0.5 else first[name]
            )
    return child


def _across_a_gap(front: np.ndarray, rng: np.random.Generator) -> tuple[int, int]:
    """Two neighbours on a sorted front, drawn by the width of the gap between them, in either order."""
    if len(front) == 1:
        return 0, 0
    widths = np.linalg.norm(np.diff(front, axis=0), axis=1) + 1e-9
    left = int(rng.choice(len(widths), p=widths / widths.sum()))
    return (left, left + 1) if rng.random() < 0.5 else (left + 1, left)
