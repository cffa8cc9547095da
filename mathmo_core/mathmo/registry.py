"""The pluggy host: finds problems, kinds, families and baselines."""

from __future__ import annotations

import os
import runpy
import traceback
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.metadata import entry_points
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pluggy

from mathmo import hooks
from mathmo.errors import InputError, unknown
from mathmo.hooks import Adapter

if TYPE_CHECKING:
    from mathmo.family import Family
    from mathmo.problem import Kind, Problem
    from mathmo.program import Program


@dataclass(frozen=True)
class Recipe:
    """How to make a problem again: a registered name or the path of a Python file, with its files and options."""

    name: str
    files: list[str] = field(default_factory=list)
    options: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, name: str | Path, files: Sequence[Any], options: Mapping[str, Any]) -> Recipe | None:
        """None if some of it exists only in memory."""

        def plain(value: Any) -> Any:
            if isinstance(value, list | tuple):
                return [plain(item) for item in value]
            if isinstance(value, os.PathLike):
                return str(Path(value).absolute())
            if isinstance(value, str | int | float | None):
                return value
            raise TypeError

        try:
            where = plain(Path(name)) if _is_file(name) else str(name)
            return cls(where, plain([Path(file) for file in files]), {key: plain(options[key]) for key in options})
        except TypeError:
            return None


class Registry:
    """The installed plugins. One that cannot be loaded is named in `warnings`, and the rest keep working."""

    def __init__(self) -> None:
        self.warnings: list[str] = []
        self._manager = pluggy.PluginManager("mathmo")
        self._manager.add_hookspecs(hooks)
        for entry in entry_points(group="mathmo"):
            try:
                self._manager.register(entry.load(), entry.value)
                self._manager.check_pending()  # or a misspelt hook would register silently
            except Exception as error:
                self._manager.set_blocked(entry.value)
                self.warnings.append(f"The plugin {entry.value} is left out: {type(error).__name__}: {error}")

    def adapters(self) -> list[tuple[Adapter, str]]:
        """Each adapter with the name of its plugin."""
        offers = self._manager.hook.mathmo_problems.get_hookimpls()
        found: list[Any] = [(offer.function(), offer.plugin_name) for offer in offers]
        pairs = [(adapter, plugin) for adapters, plugin in found for adapter in adapters or ()]
        return sorted(pairs, key=lambda pair: pair[0].name)

    def adapter(self, name: str | Path) -> Adapter:
        if _is_file(name):
            return _adapter_in(Path(name))
        name, known = str(name), self.adapters()
        matches = [(adapter, plugin) for adapter, plugin in known if adapter.name.lower() == name.lower()]
        if len(matches) > 1:
            plugins = " and ".join(plugin for _, plugin in matches)
            raise InputError(f"{plugins} both define a problem named {name!r}. Uninstall or rename one.")
        if matches:
            return matches[0][0]
        advice = self._manager.hook.mathmo_missing(name=name)
        error = f"{name} is not installed. {advice}" if advice else unknown("problem", name, (a.name for a, _ in known))
        raise InputError(" ".join([str(error), *self.warnings]))

    def problem(self, name: str | Path, files: Sequence[Any], options: Mapping[str, Any]) -> Problem:
        adapter = self.adapter(name)
        declared = [option.name for option in adapter.options]
        if strays := set(options).difference(declared):
            raise InputError(f"{adapter.name} has no option {min(strays)!r}. It has: {', '.join(declared) or 'none'}.")
        return adapter.build(*files, **options)

    def kind(self, name: str) -> Kind | None:
        return self._manager.hook.mathmo_kind(name=name)

    def families(self, problem: Problem) -> list[Family]:
        """The families that need no package beyond those that the problem allows."""
        from mathmo.source import imported_packages

        offered = [*problem.families, *_flat(self._manager.hook.mathmo_families(problem=problem))]
        return [family for family in offered if imported_packages(family.source) <= problem.allowed]

    def baselines(self, problem: Problem) -> list[Program]:
        offered = [*problem.baselines, *_flat(self._manager.hook.mathmo_baselines(problem=problem))]
        return [program for program in offered if program.dependencies <= problem.allowed]

    def peers(self, problem: Problem) -> list[Program]:
        return _flat(self._manager.hook.mathmo_peers(problem=problem))


def problems() -> list[Adapter]:
    """The problems that can be run by name."""
    return [adapter for adapter, _ in Registry().adapters()]


def load_problem(name: str | Path, *files: Any, **options: Any) -> Problem:
    """The problem with this registered name, or the one that this Python file defines."""
    return Registry().problem(name, files, options)


def kind(name: str) -> Kind:
    """A registered kind, to define a problem on."""
    if found := Registry().kind(name):
        return found
    raise InputError(f"No installed plugin defines the kind {name!r}.")


def _flat(answers: list[Any]) -> list[Any]:
    return [item for answer in reversed(answers) for item in answer]  # pluggy asks the last plugin first


def _is_file(name: str | Path) -> bool:
    return str(name).lower().endswith(".py")


def _adapter_in(file: Path) -> Adapter:
    """The one Adapter or Problem that a user's file defines."""
    from mathmo.problem import Problem

    if not file.is_file():
        raise InputError(f"Cannot read {file}: there is no such file.")
    try:
        names = runpy.run_path(str(file))
    except (Exception, SystemExit) as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(file)]
        where = f"{file}, line {lines[-1]}" if lines else file
        raise InputError(f"{where}: {type(error).__name__}: {error}") from error
    values = [names["problem"]] if isinstance(names.get("problem"), Problem | Adapter) else names.values()
    found = [value for value in values if isinstance(value, Adapter)]
    found = found or [_fixed(value) for value in values if isinstance(value, Problem)]
    if len(found) != 1:
        raise InputError(f"{file} defines {len(found)} problems. Give it a line such as: problem = mathmo.Problem(...)")
    return found[0]


def _fixed(problem: Problem) -> Adapter:
    def build(*files: Any) -> Problem:
        if files:
            raise InputError(f"The problem {problem.name!r} brings its own instances, so it takes no files.")
        return problem

    return Adapter(problem.name, problem.description, build)
