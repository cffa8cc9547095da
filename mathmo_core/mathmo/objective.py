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

    A subjective objective has no measure but a `criterion` in words. A judge scores it from 0 to 1, so maximise it.
    """

    name: str
    direction: Literal["min", "max"]
    measure: Annotated[SkipJsonSchema[Measure | None], Field(exclude=True)] = None
    description: str = ""
    scale: Literal["linear", "log", "gap"] = "linear"
    criterion: str = ""

    def __post_init__(self) -> None:
        if self.direction not in ("min", "max"):
            raise InputError(f"The direction of {self.name!r} must be 'min' or 'max', not {self.direction!r}.")
        if self.criterion and (self.measure or self.direction != "max"):
            raise InputError(f"{self.name!r} has a criterion, so it takes no measure and its direction is 'max'.")

    @property
    def sign(self) -> int:
        """Multiply by this and smaller is better."""
        return 1 if self.direction == "min" else -1


SECONDS = Objective("seconds", "min", description="CPU time to solve one instance, set-up apart", scale="log")
INTERPRETABILITY = Objective(
    "interpretability",
    "max",
    description="How easily the fitted model is understood",
    criterion="A scientist in the field can read the fitted model, follow why it predicts what it does, and learn "
    "something about the system from its terms and parameters.",
)


@dataclass(frozen=True)
class Rule:
    """Recommend the front member that is best on `then`, among those as good as the best on `by`.

    As good means within the share `margin` of the best score, plus that many `standard_errors` of the difference.
    Either name may also be a measure, of which smaller is better. A rule is data, so a run is read without its adapter.
    """

    by: str
    then: str | None = None
    margin: float = 0.0001
    standard_errors: float = 0.0
