"""Capacitated vehicle routing for mathmo. This file only registers it, and the rest loads when it is used."""

from __future__ import annotations

from typing import Any

import mathmo

SUMMARY = "Vehicle routing: generated instances, or your CVRPLIB file or table of stops and demands"
OPTIONS = (
    mathmo.Option("capacity", "What one vehicle can carry. A table of stops needs it.", float),
    *mathmo.INSTANCE_OPTIONS,
)


def _build(*files: Any, **options: Any) -> mathmo.Problem:
    from .problem import build

    return build(*files, **options)


@mathmo.hookimpl
def mathmo_problems() -> list[mathmo.Adapter]:
    return [mathmo.Adapter("vrp", SUMMARY, _build, OPTIONS)]


@mathmo.hookimpl
def mathmo_kind(name: str) -> mathmo.Kind | None:
    if name != "vrp":
        return None
    from .problem import KIND

    return KIND


@mathmo.hookimpl
def mathmo_families(problem: mathmo.Problem) -> list[mathmo.Family]:
    from .families import families

    return families(problem) if problem.kind.name == "vrp" else []


@mathmo.hookimpl
def mathmo_baselines(problem: mathmo.Problem) -> list[mathmo.Program]:
    from .families import baselines

    return baselines(problem) if problem.kind.name == "vrp" else []
