"""The settings of a run."""

import os
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from mathmo.errors import InputError


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Settings(BaseModel):
    """The keyword arguments of `mathmo.search`. With both budgets, the first to run out ends the search."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    iterations: int | None = Field(None, ge=0)
    time: float | None = Field(None, gt=0)
    timeout: float = Field(300.0, gt=0)
    seed: int = Field(0, ge=0)
    jobs: int = Field(default_factory=lambda: min(_cores(), 8), ge=1, le=256)
    strategy: str = "paper"
    memory: int = Field(4096, ge=64)
    # Not stored, so that someone else's run folder cannot opt in for the user.
    unconfined: bool = Field(False, exclude=True)

    @classmethod
    def given(cls, **values: Any) -> Self:
        """Checked settings, where None stands for the default."""
        try:
            return cls(**{name: value for name, value in values.items() if value is not None})
        except ValidationError as errors:
            error = errors.errors()[0]
            raise InputError(f"{error['loc'][0]}={error['input']!r} is not valid: {error['msg'].lower()}.") from None
