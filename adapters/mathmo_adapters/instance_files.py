"""What the routing and scheduling kinds do alike with users' files."""

import dataclasses
import math
from collections.abc import Callable, Sequence
from typing import Any

from mathmo import InputError, Instance


def instances(
    read: Callable[[Any], list[Instance]], files: Sequence[Any], test: Sequence[Any], optimum: float | None
) -> tuple[list[Instance], list[Instance]]:
    """The search and test instances. Nothing is sealed unless the user asks, since each answer is itself a result."""
    if not isinstance(test, list | tuple):
        test = [test]
    if not files:
        raise InputError("--test and --optimum go with your own FILE.")
    search, sealed = ([instance for file in group for instance in read(file)] for group in (files, test))
    if optimum is not None:
        if len(search) > 1 or not 0 < optimum < math.inf:
            raise InputError("--optimum takes a positive number, and goes with a single instance.")
        search = [dataclasses.replace(search[0], optimum=optimum)]
    for instance in sealed:
        if instance.fingerprint in {each.fingerprint for each in search}:
            raise InputError(f"{instance.name} is also searched on, so it cannot be a sealed test.")
    return search, sealed
