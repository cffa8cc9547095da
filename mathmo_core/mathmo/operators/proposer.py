"""The built-in proposer: samples, mutates and crosses the settings of families."""

import dataclasses
from collections.abc import Iterator, Sequence

import numpy as np

from mathmo.algorithm.history import History, Request
from mathmo.family import Family, Settings
from mathmo.program import Framework, Program
from mathmo.trial import Result, Trial

CANDIDATES, ATTEMPTS = 16, 400
OPERATIONS = ("sample", "mutate", "mutate", "cross")


class FamilyProposer:
    def __init__(self, families: Sequence[Family]) -> None:
        self.families = families

    def frameworks(self, history: History) -> list[Framework]:
        return list(dict.fromkeys(family.framework for family in self.families))

    def propose(self, request: Request, history: History, rng: np.random.Generator) -> list[Program]:
        families = [family for family in self.families if request.framework in (None, family.framework)]
        seen = {trial.program.identity for trial in history.trials}
        seed = int(rng.integers(2**31))
        starts = [] if request.operation else _starts(families)

        def fresh(options: Iterator[tuple[Family, Settings]]) -> Iterator[Program]:
            for family, settings in options:
                if (program := family.program(settings, history.succeeded)) and program.identity not in seen:
                    seen.add(program.identity)
                    seeded = {"seed": seed} if "seed" in program.settings else {}
                    yield dataclasses.replace(program, settings={**program.settings, **seeded})

        # A job that is still running may have taken a start, and then this one takes the next.
        running = sum(other.framework == request.framework for other in history.pending)
        opening = list(fresh(iter(starts)))
        if len(opening) > running:
            return opening[running : running + 1]
        varied = fresh(_variations(families, request, history, rng))
        return [program for _, program in zip(range(CANDIDATES), varied, strict=False)]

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


def _variations(
    families: Sequence[Family], request: Request, history: History, rng: np.random.Generator
) -> Iterator[tuple[Family, Settings]]:
    best = [members(family, request.parents) or history.best_of(members(family, history.trials)) for family in families]
    points = [history.points(trials) for trials in best]
    for _ in range(ATTEMPTS if families else 0):
        index = int(rng.integers(len(families)))
        family, operation = families[index], request.operation or rng.choice(OPERATIONS)
        if operation == "sample" or not best[index]:
            yield family, {name: axis.sample(rng) for name, axis in family.space.items()}
            continue
        first, second = (best[index][side].program.settings for side in _across_a_gap(points[index], rng))
        child = {}
        for name, axis in family.space.items():
            if name not in first or name not in second:  # the family has changed since that trial
                child[name] = axis.sample(rng)
            elif operation == "cross" and first is not second:
                child[name] = axis.cross(first[name], second[name], rng)
            else:
                child[name] = axis.mutate(first[name], rng) if rng.random() < 0.5 else first[name]
        yield family, child


def _across_a_gap(front: np.ndarray, rng: np.random.Generator) -> tuple[int, int]:
    """Two neighbours on a sorted front, drawn by the width of the gap between them, in either order."""
    if len(front) == 1:
        return 0, 0
    widths = np.linalg.norm(np.diff(front, axis=0), axis=1) + 1e-9
    left = int(rng.choice(len(widths), p=widths / widths.sum()))
    return (left, left + 1) if rng.random() < 0.5 else (left + 1, left)
