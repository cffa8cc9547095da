"""What a column holds, from its name and its values."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from . import names, raw

MOST_LEVELS = 100
DATE = r"(\d{1,4}[-/.]\d\d?[-/.]\d{1,4}|\d\d?[- ]?[a-z]{3,9}[- ]?\d{2,4}|[a-z]{3,9} \d\d?, \d{4})([ t].*)?"


def understand(cells: pd.Series, missing: Sequence[float] = (), category: bool | None = None) -> dict[str, Any]:
    """How to encode a column. Only categories that many rows share get a name, since the names are shown."""
    column: dict[str, Any] = {"name": str(cells.name), "levels": None, "missing": list(missing)}
    if pd.api.types.is_numeric_dtype(cells):
        if not (names.of_a_key(cells.name) and cells.nunique() <= 50 if category is None else category):
            return column
        cells = cells.dropna().map(raw.label)
    counts = cells.value_counts()
    sample = [raw.number(cell) for cell in counts.index[:1000]]
    numbers = sum(value is not None and abs(value) < 1e9 for value in sample)  # longer ones are codes
    if (
        numbers > max(10, len(sample) / 2)
        and sample.count(None) <= max(3, len(sample) / 20)
        and not names.of_a_key(cells.name)
    ):
        return column
    levels: dict[str, list[Any]] = {}
    for cell, count in counts.items():
        levels.setdefault(raw.label(cell), [str(cell), 0])[1] += count
    blank, fewest = raw.NO_VALUE | set(map(raw.label, column["missing"])), 10 if len(cells) >= 500 else 5
    common = sorted((-count, key) for key, (_, count) in levels.items() if count >= fewest and key not in blank)
    return column | {"levels": [levels[key][0] for key in sorted(key for _, key in common[:MOST_LEVELS])]}


def unusable(cells: pd.Series) -> str | None:
    """Why the column's name or form rules it out."""
    filled, distinct = cells.dropna(), cells.nunique()
    if names.of_a_person(cells.name) or (names.of_a_key(cells.name) and distinct > min(50, len(filled) / 2)):
        return "an identifier"
    if pd.api.types.is_numeric_dtype(cells):
        whole = distinct >= 0.98 * len(cells) and cells.dtype != bool and (filled % 1 == 0).all()
        if whole and (
            np.ptp(filled) < 3 * distinct or filled.is_monotonic_increasing or filled.is_monotonic_decreasing
        ):
            return "a row number or an identifier"
        return "a follow-up time" if names.of_follow_up(cells.name) and distinct > 4 else None
    if len(filled) and filled[:200].astype("str").str.fullmatch(DATE, case=False).mean() > 0.8:
        return "a date"
    return None
