"""Symbolic regression by a pretrained transformer, tree search and local search."""

from typing import Any

import numpy as np

from mathmo_tpsr.discovery import discover
from mathmo_tpsr.settings import Settings

from .equation import predict  # noqa: F401


def fit(
    features: np.ndarray,
    target: np.ndarray,
    *,
    size: int = 80,
    effort: float = 1.0,
    uneven_noise: bool = True,
    seed: int = 0,
) -> Any:
    found = discover(
        features, target, seed=seed, settings=Settings(effort=effort, largest=size, uneven_noise=uneven_noise)
    )
    return {"equation": found.best.expression}
