"""A family: one module, and the space of structures and parameters that it can be run with."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from mathmo.errors import InputError
from mathmo.program import Framework, Program
from mathmo.source import Code, default_settings, standalone

if TYPE_CHECKING:
    from mathmo.trial import Trial

Settings = Mapping[str, Any]


class Choice:
    """One of a few structures, in no order."""

    def __init__(self, *options: Any) -> None:
        self.options = options

    def sample(self, rng: np.random.Generator) -> Any:
        return self.options[rng.integers(len(self.options))]

    def mutate(self, value: Any, rng: np.random.Generator) -> Any:
        return self.sample(rng)

    def cross(self, first: Any, second: Any, rng: np.random.Generator) -> Any:
        return first if rng.random() < 0.5 else second

    def encode(self, value: Any) -> list[float]:
        return [0.5 * (option == value) for option in self.options]


@dataclass(frozen=True)
class Range:
    """A number from `low` to `high`: a whole one if both are whole, and spread by ratio if `log`."""

    low: float
    high: float
    log: bool = False

    def __post_init__(self) -> None:
        if self.low > self.high or (self.log and self.low <= 0):
            raise InputError(f"{self} needs low <= high, and low > 0 with log=True.")

    def sample(self, rng: np.random.Generator) -> float:
        return self._at(rng.random())

    def mutate(self, value: float, rng: np.random.Generator) -> float:
        return self._at(self._share(value) + rng.normal(0, 0.15))

    def cross(self, first: float, second: float, rng: np.random.Generator) -> float:
        weight = rng.uniform(0.25, 0.75)
        return self._at(weight * self._share(first) + (1 - weight) * self._share(second))

    def encode(self, value: float) -> list[float]:
        return [self._share(value)]

    def _share(self, value: float) -> float:
        value = min(max(value, self.low), self.high)
        if value == self.low:
            return 0.0
        if self.log:
            return math.log(value / self.low) / math.log(self.high / self.low)
        return (value - self.low) / (self.high - self.low)

    def _at(self, share: float) -> float:
        value = self.low * (self.high / self.low) ** share if self.log else self.low + share * (self.high - self.low)
        value = float(f"{value:.2g}")  # near twins would waste trials, and round settings read better
        whole = isinstance(self.low, int) and isinstance(self.high, int)
        return min(max(round(value) if whole else value, self.low), self.high)


@dataclass(frozen=True, eq=False)
class Family:
    """The models that one module gives. Its settings are the keyword-only parameters of its `solve` or `fit`.

    A setting named `seed` is not searched: each trial gets its own.
    """

    name: str
    framework: Framework
    module: Code
    """A dotted module name, whose file the host reads and never imports, or a function to serve as `solve`."""
    space: Mapping[str, Choice | Range] = field(default_factory=dict)
    starts: Sequence[Settings] = ({},)
    """Settings to try first, in order. What they leave out comes from `fixed` and then from the module's defaults."""
    fixed: Settings = field(default_factory=dict)
    explanation: str = ""

    @cached_property
    def source(self) -> str:
        return standalone(self.module)

    def first(self) -> Program | None:
        """Its first start, or None if it needs finished trials to build on."""
        return self.program(next(iter(self.starts), {}))

    def program(self, settings: Settings, finished: Sequence[Trial] = ()) -> Program | None:
        """The model with these settings, or None if there is none. Override it to build on `finished` trials."""
        defaults = default_settings(self.source)
        if strays := {*settings, *self.space, *self.fixed} - set(defaults):
            raise InputError(f"The family {self.name!r} sets {min(strays)!r}, which is no keyword-only parameter.")
        chosen = {**defaults, **self.fixed, **settings}
        return Program(self.name, self.source, self.framework.name, "family", chosen, self.explanation)
