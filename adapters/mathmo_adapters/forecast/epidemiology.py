"""The epidemiology problem: how a disease spreads."""

from typing import Any

import numpy as np

from mathmo import InputError, Problem
from mathmo_datasets.series import covid

from .origins import filled
from .problem import problem_of
from .reader import Series
from .roles import MEANINGS, roles_of

FEWEST_DAYS = 365


def build(*files: Any, horizon: int | None = None, country: str | None = None, **options: Any) -> Problem:
    if files and country:
        raise InputError("Give a file or --country, not both. To pick rows of a file, use --where COLUMN=VALUE.")
    description = "Model and forecast the counts of an epidemic."
    sources, narrow = (files, _counts) if files else ([covid(country or "Italy")], _while_recoveries_were_counted)
    return problem_of("epidemiology", description, sources, horizon, usual_horizon=14, narrow=narrow, **options)


def _counts(series: Series) -> Series:
    """Official tables have dozens of columns, of which a few follow the disease."""
    roles = dict(zip(series.names, roles_of(series.names, filled(series.values)), strict=True))
    if not (known := [name for name, role in roles.items() if role]):
        return series
    series = series.noting(f"Read as: {', '.join(f'{name} for {MEANINGS[roles[name]]}' for name in known)}.")
    if len(roles) <= len(MEANINGS):
        return series
    return series.only(known).noting(f"The other {len(roles) - len(known)} are left out. --columns takes them in.")


def _while_recoveries_were_counted(series: Series) -> Series:
    """The paper's task has all three counts. Where recoveries stopped within a year, the other two are kept whole."""
    last = int(np.min(series.spans[1]))
    return series.rows(0, last) if last >= FEWEST_DAYS else series
