"""The hooks of a bundled kind, whose folder holds `problem.py` and `families.py`. Neither loads until it is used."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

import mathmo

INSTANCE_FILES = (
    mathmo.Option("test", "A file to seal, and score the front on at the end. Repeat it for more.", Path, many=True),
    mathmo.Option("optimum", "The known optimum of a single FILE, to show gaps against.", float),
)


class Bundled:
    def __init__(self, name: str, summary: str, options: Sequence[mathmo.Option] = ()) -> None:
        self.name, self.summary, self.options = name, summary, options

    def _load(self, module: str) -> Any:
        return import_module(f"mathmo_adapters.{self.name}.{module}")

    def _build(self, *files: Any, **options: Any) -> mathmo.Problem:
        return self._load("problem").build(*files, **options)

    @mathmo.hookimpl
    def mathmo_problems(self) -> list[mathmo.Adapter]:
        return [mathmo.Adapter(self.name, self.summary, self._build, self.options)]

    @mathmo.hookimpl
    def mathmo_kind(self, name: str) -> mathmo.Kind | None:
        return self._load("problem").KIND if name == self.name else None

    @mathmo.hookimpl
    def mathmo_families(self, problem: mathmo.Problem) -> list[mathmo.Family]:
        return self._load("families").families(problem) if problem.kind.name == self.name else []

    @mathmo.hookimpl
    def mathmo_baselines(self, problem: mathmo.Problem) -> list[mathmo.Program]:
        return self._load("families").baselines(problem) if problem.kind.name == self.name else []
