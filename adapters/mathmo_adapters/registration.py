"""The hooks of a bundled kind, whose folder holds `problem.py` and `families.py`. Neither loads until it is used."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module
from typing import Any

import mathmo


def adapter(
    name: str, summary: str, module: str, options: Sequence[mathmo.Option] = (), in_paper: bool = False
) -> mathmo.Adapter:
    """A problem that `build` in this module of the package makes."""

    def build(*files: Any, **given: Any) -> mathmo.Problem:
        return import_module(f"mathmo_adapters.{module}").build(*files, **given)

    return mathmo.Adapter(name, summary, build, options, in_paper)


class Bundled:
    def __init__(self, name: str, *adapters: mathmo.Adapter) -> None:
        self.name, self.adapters = name, adapters

    def _load(self, module: str) -> Any:
        return import_module(f"mathmo_adapters.{self.name}.{module}")

    @mathmo.hookimpl
    def mathmo_problems(self) -> list[mathmo.Adapter]:
        return list(self.adapters)

    @mathmo.hookimpl
    def mathmo_kind(self, name: str) -> mathmo.Kind | None:
        return self._load("problem").KIND if name == self.name else None

    @mathmo.hookimpl
    def mathmo_families(self, problem: mathmo.Problem) -> list[mathmo.Family]:
        return self._load("families").families(problem) if problem.kind.name == self.name else []

    @mathmo.hookimpl
    def mathmo_baselines(self, problem: mathmo.Problem) -> list[mathmo.Program]:
        return self._load("families").baselines(problem) if problem.kind.name == self.name else []

    @mathmo.hookimpl
    def mathmo_peers(self, problem: mathmo.Problem) -> list[mathmo.Program]:
        peers = getattr(self._load("families"), "peers", None) if problem.kind.name == self.name else None
        return peers(problem) if peers else []
