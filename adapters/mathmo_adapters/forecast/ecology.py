"""The ecology problem: how populations rise and fall."""

from typing import Any

from mathmo import Problem
from mathmo_datasets.series import hare_and_lynx

from .problem import problem_of


def build(*files: Any, horizon: int | None = None, **options: Any) -> Problem:
    description = "Model and forecast the sizes of populations that may interact."
    return problem_of("ecology", description, files or [hare_and_lynx()], horizon, usual_horizon=5, **options)
