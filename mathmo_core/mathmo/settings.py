"""The settings of a run."""

import os
from dataclasses import dataclass
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, NonNegativeFloat, ValidationError

from mathmo.errors import InputError

LLM_ITERATIONS, LLM_IN_FLIGHT, MOST_JOBS = 20, 4, 1024


@dataclass(frozen=True)
class Budget:
    """For one proposer. `seconds` is read on the run's clock, and the first limit to be reached ends the search."""

    origin: Literal["family", "llm"]
    iterations: int | None
    seconds: float | None
    in_flight: int


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Settings(BaseModel):
    """The keyword arguments of `mathmo.search`, which are also the flags of `mathmo run`."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    iterations: int | None = Field(None, ge=0)
    time: float | None = Field(None, gt=0)
    timeout: float = Field(300.0, gt=0)
    seed: int = Field(0, ge=0)
    jobs: int = Field(default_factory=lambda: min(_cores(), 8), ge=1, le=MOST_JOBS)
    strategy: str = "gain"
    bounds: dict[str, float] = {}
    """The worst acceptable value of some objectives."""
    memory: int = Field(4096, ge=64)
    # These two are not stored, so that someone else's run folder cannot opt in for the user or send the data away.
    unconfined: bool = Field(False, exclude=True)
    scheduler: Any = Field(None, exclude=True)
    """The address of a Dask scheduler, or a `Client`."""

    llm: str | None = Field(None, min_length=1)
    base_url: str | None = None
    hint: str = ""
    families: bool = True
    frameworks: int = Field(5, ge=1, le=20)
    candidates: int = Field(3, ge=1, le=20)
    estimates: int = Field(3, ge=0, le=20)
    requests: int = Field(16, ge=1)
    reply_tokens: int = Field(8000, ge=16)
    max_tokens: int | None = Field(None, gt=0)
    max_cost: float | None = Field(None, gt=0)
    prices: tuple[NonNegativeFloat, NonNegativeFloat] | None = None
    """Of a million prompt tokens, and of a million reply tokens."""

    @classmethod
    def given(cls, **values: Any) -> Self:
        """Checked settings, where None stands for the default."""
        try:
            settings = cls(**{name: value for name, value in values.items() if value is not None})
        except ValidationError as errors:
            error = errors.errors()[0]
            raise InputError(f"{error['loc'][0]}={error['input']!r} is not valid: {error['msg'].lower()}.") from None
        names = list(cls.model_fields)
        for name in names[names.index("llm") :] if settings.llm is None else ():
            if getattr(settings, name) != cls.model_fields[name].default:
                raise InputError(f"The setting {name} only has an effect with --llm MODEL.")
        return settings

    @property
    def at_once(self) -> int:
        """The most trials. A cluster has as many as its workers have threads, unless `jobs` is given."""
        return self.jobs if self.scheduler is None or "jobs" in self.model_fields_set else MOST_JOBS

    def family_budget(self, default_iterations: int | None, default_seconds: float | None) -> Budget:
        """The budget that it would have without an LLM, except that the two share `time` equally."""
        seconds = self.time / 2 if self.time and self.llm else self.time
        if self.iterations is None and seconds is None:
            return Budget("family", default_iterations, default_seconds, self.at_once)
        return Budget("family", self.iterations, seconds, self.at_once)

    def llm_budget(self) -> Budget:
        iterations = LLM_ITERATIONS if self.iterations is None and self.time is None else self.iterations
        # One more than the jobs keeps requests going during evaluation. Many more would leave no history to learn from.
        return Budget("llm", iterations, self.time, min(self.at_once + 1, LLM_IN_FLIGHT))
