"""What a model is scored on, and how one model is picked from the front."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from mathmo.errors import InputError

Measure = Callable[[Any, Any], float]


@dataclass(frozen=True)
class Objective:
    """One axis of the front.

    `measure(instance, output)` scores one instance, and the score is the mean. `scale` says which differences the
    search treats as equal: equal steps ("linear"), equal ratios ("log"), or equal ratios of the gap to the best value
    ("gap"), which suits a cost whose last tenth of a percent is hard to win.
    """

    name: str
    direction: Literal["min", "max"]
    measure: Annotated[SkipJsonSchema[Measure | None], Field(exclude=True)] = None
    description: str = ""
    scale: Literal["linear", "log", "gap"] = "linear"

    def __post_init__(self) -> None:
        if self.direction not in ("min", "max"):
            raise InputError(f"The direction of {self.name!r} must be 'min' or 'max', not {self.direction!r}.")

    @property
    def sign(self) -> int:
        """Multiply by this and smaller is better."""
        return 1 if self.direction == "min" else -1


SECONDS = Objective("seconds", "min", description="CPU time to solve one instance, set-up apart", scale="log")


@dataclass(frozen=True)
class Rule:
    """Recommend the front member that is best on `then`, among those as good as the best on `by`.

    As good means within the share `margin` of the best score, plus that many of its `standard_errors`. A rule is data,
    so a stored run is read without its adapter.
    """

    by: str
    then: str | None = None
    margin: float = 0.001
    standard_errors: float = 0.0
