"""For adapters whose files are each an instance to solve, and not data to learn from."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mathmo.errors import InputError
from mathmo.hooks import Option

if TYPE_CHECKING:
    from mathmo.problem import Instance

INSTANCE_OPTIONS = (
    Option("test", "A file to seal, and score the front on at the end. Repeat it for more.", Path, many=True),
    Option("optimum", "The known optimum of a single FILE, to show gaps against.", float),
)


def read_instances(
    read: Callable[[Any], list[Instance]], files: Sequence[Any], test: Any = (), optimum: float | None = None
) -> tuple[list[Instance], list[Instance]]:
    """The search and test instances. Nothing is sealed unless the user asks, since each answer is itself a result."""
    if not files:
        raise InputError("That option goes with your own FILE.")
    groups = files, test if isinstance(test, list | tuple) else [test]
    search, sealed = ([instance for file in group for instance in read(file)] for group in groups)
    if optimum is not None:
        if len(search) > 1 or not 0 < optimum < math.inf:
            raise InputError("--optimum takes a positive number, and goes with a single instance.")
        search = [dataclasses.replace(search[0], optimum=optimum)]
    for instance in sealed:
        if instance.fingerprint in {each.fingerprint for each in search}:
            raise InputError(f"{instance.name} is also searched on, so it cannot be a sealed test.")
    return search, sealed
