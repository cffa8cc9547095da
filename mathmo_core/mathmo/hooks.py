"""What a plugin can register. A plugin is a module in the entry-point group `mathmo`, and imports little until used."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pluggy

if TYPE_CHECKING:
    from mathmo.family import Family
    from mathmo.problem import Kind, Problem
    from mathmo.program import Program

hookspec = pluggy.HookspecMarker("mathmo")
hookimpl = pluggy.HookimplMarker("mathmo")


@dataclass(frozen=True)
class Option:
    """A keyword argument of an adapter's `build`, and a flag on the command line. A bool makes a switch."""

    name: str
    help: str
    type: type = str
    many: bool = False


@dataclass(frozen=True)
class Adapter:
    """A named way to make a problem: `build(*files, **options)`. A file may also be a DataFrame."""

    name: str
    summary: str
    build: Callable[..., Problem]
    options: Sequence[Option] = ()
    in_paper: bool = False
    """Whether `mathmo bench` takes it when no problem is named."""


@hookspec
def mathmo_problems() -> Sequence[Adapter]:  # type: ignore[empty-body]
    """The problems that can be run by name."""


@hookspec(firstresult=True)
def mathmo_kind(name: str) -> Kind | None:
    """The kind with this name, if it is this plugin's."""


@hookspec(firstresult=True)
def mathmo_missing(name: str) -> str | None:
    """How to get a problem that is not installed."""


@hookspec
def mathmo_families(problem: Problem) -> Sequence[Family] | None:
    """Families for this problem. Match on `problem.kind.name`, and fit their spaces to the instances' size."""


@hookspec
def mathmo_baselines(problem: Problem) -> Sequence[Program] | None:
    """The standard methods that this problem's models are shown beside."""


@hookspec
def mathmo_peers(problem: Problem) -> Sequence[Program] | None:
    """Further baselines for `mathmo bench` alone, which may be slow or need packages that are not installed."""
