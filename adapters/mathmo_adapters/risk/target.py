"""Reads the outcome, and the follow-up time if there is one."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from mathmo import InputError
from mathmo_adapters.tabular import names, raw

from . import survey
from .metrics import auroc

EVENTS = {"1", "yes", "t", "dead", "died", "death", "deceased", "expired", "event", "case", "positive", "pos"}
EVENTS |= {"malignant", "present", "presence", "disease", "sick", "bad", "abnormal", "1:deceased", "ja", "oui"}
NON_EVENTS = {"0", "-1", "no", "f", "alive", "living", "survived", "censored", "control", "negative", "neg"}
NON_EVENTS |= {"benign", "absent", "absence", "healthy", "good", "normal", "0:living", "nein", "non"}


def read_event(cells: pd.Series, event: Any, coded: bool) -> tuple[np.ndarray, str]:
    """1, 0 or NaN for each row, and what the event is called. `coded` is for the answers of a survey."""
    positions, distinct = pd.factorize(cells)
    labels = [raw.label(cell) for cell in distinct]
    blank = raw.NO_ANSWER | {raw.label(code) for code in survey.no_answer_codes(cells) if coded}
    if len({*labels} - blank) == 1:  # then None is an answer, as against Stroke
        blank = blank - {"none"}
    counts = pd.Series(np.bincount(positions[positions >= 0]), labels).groupby(level=0).sum().sort_values(kind="stable")
    values = [value for value in counts.index if value not in blank]
    if len(values) < 2:
        raise InputError(f"The outcome {cells.name!r} has {'one value only' if values else 'no value'}. It needs two.")
    listed = ", ".join(f"{value:.30}" for value in values[:-7:-1]) + ", ..." * (len(values) > 6)
    if event is not None:
        if (chosen := {raw.label(event)}) - {*values}:
            raise InputError(f"The outcome {cells.name!r} is never {event!r}. Its values are: {listed}.")
    elif {*values} == {"1", "2"} and not coded and names.has(cells.name, "status"):
        raise InputError(f"The outcome {cells.name!r} is 1 or 2. Say which is the event with --event.")
    elif {*values} <= EVENTS | NON_EVENTS and {*values} & EVENTS and {*values} & NON_EVENTS and _two(values):
        chosen = {*values} & EVENTS
    elif len(values) > 2:
        raise InputError(
            f"The outcome {cells.name!r} has {len(values)} values ({listed}), not two. "
            "Name one with --event to predict it against the rest."
        )
    else:
        numbered = {*values} == {"1", "2"} and not coded
        rank = {value: 0 if numbered else (value in NON_EVENTS) - (value in EVENTS) for value in values}
        chosen = {min(values, key=rank.__getitem__)}  # the rarer, where the words do not tell
    codes = [np.nan if value in blank else float(value in chosen) for value in labels]
    called = distinct[codes.index(1.0)]
    return np.array([*codes, np.nan])[positions], called if isinstance(called, str) else f"{called:g}"


def _two(values: list[str]) -> bool:
    """-1, 0 and 1 are three outcomes, where Dead, Died and Alive are two."""
    return not {"-1", "0"} <= {*values}


def read_time(cells: pd.Series) -> np.ndarray:
    try:
        time = raw.encode_column(cells, {"name": cells.name, "levels": None, "missing": []})
    except ValueError as error:
        raise InputError(f"The follow-up time must be a number, but in {error}.") from None
    if (time < 0).any():
        raise InputError(f"Row {cells.index[time < 0][0]}, column {cells.name!r}: a follow-up time is negative.")
    if not (time > 0).any():
        raise InputError(f"The follow-up column {cells.name!r} holds no time above 0.")
    return time


def find_follow_up(table: pd.DataFrame, event: np.ndarray, target: Hashable) -> Hashable | None:
    """A column that is named like follow-up time, and behaves like it: events cut it short."""
    found = {}
    for name, cells in table.items():
        sure = names.of_follow_up(name) or (
            names.of_time(name) and names.has(target, "status|event|death|dead|died|cens")
        )
        if (sure or names.of_time(name)) and pd.api.types.is_numeric_dtype(cells) and cells.nunique() > 4:
            time = cells.to_numpy(dtype=float, na_value=np.nan)
            known = np.isfinite(time) & np.isfinite(event)
            if known.sum() < 0.9 * np.isfinite(event).sum() or not np.ptp(event[known]):
                continue
            if not 0 <= time[known].min() < time[known].max() / 2:  # such as a calendar year
                continue
            if (shorter := auroc(-time[known], event[known], np.ones(known.sum()))) > (0.55 if sure else 0.65):
                found[name] = len({*names.words(name).split()} & {*names.words(target).split()}), sure, shorter
    return max(found, key=found.__getitem__, default=None)
