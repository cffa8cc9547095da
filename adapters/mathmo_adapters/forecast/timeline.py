"""An even grid of times, and where each row of a file falls on it."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

Unit = Literal["number", "month", "business day", "day", "millisecond"]

DAY, YEAR = 86_400_000, 365.2425
SPANS = {"week": 7 * DAY, "day": DAY, "hour": 3_600_000, "minute": 60_000, "second": 1000, "millisecond": 1}
A_MONDAY = np.datetime64("1970-01-05", "D")


@dataclass(frozen=True)
class Timeline:
    """Row i lies `start + i * step` units from the epoch."""

    unit: Unit
    start: float
    step: float
    day_of_month: int = 1

    def labels(self, rows: Any) -> list[Any]:
        """Numbers, or dates in ISO form."""
        ticks = self.start + np.asarray(rows) * self.step
        if self.unit == "number":
            whole = float(self.start).is_integer() and float(self.step).is_integer()
            return ticks.round(0 if whole else 5 - int(np.log10(self.step))).astype(int if whole else float).tolist()
        ticks = ticks.round().astype(np.int64)
        if self.unit == "millisecond":
            texts = np.datetime_as_string(ticks.astype("datetime64[ms]"), "ms" if self.step % 1000 else "s")
            return [text.replace("T", " ") for text in texts.tolist()]
        days = np.busday_offset(A_MONDAY, ticks) if self.unit == "business day" else ticks.astype("datetime64[D]")
        if self.unit == "month":
            first, following = ((ticks + more).astype("datetime64[M]").astype("datetime64[D]") for more in (0, 1))
            days = np.minimum(first + np.timedelta64(self.day_of_month - 1, "D"), following - np.timedelta64(1, "D"))
        return np.datetime_as_string(days).tolist()

    @property
    def spacing(self) -> str:
        """Such as "3 months"."""
        count, unit = self.step, str(self.unit)
        if unit == "number":
            return f"{count:.6g}"
        if unit == "month" and not count % 12:
            count, unit = count / 12, "year"
        elif unit in SPANS:
            count, unit = next(
                (count * SPANS[unit] / span, name) for name, span in SPANS.items() if not count * SPANS[unit] % span
            )
        return f"{count:g} {unit}{'s' * (count != 1)}"

    @property
    def calendar(self) -> list[float]:
        """The seasons to look for, in steps: a day, a week and a year."""
        in_units = {
            "number": [1.0] if self.step < 1 else [],  # years with decimals
            "month": [12.0],
            "business day": [5.0, YEAR * 5 / 7],
            "day": [7.0, YEAR],
            "millisecond": [SPANS["hour"], DAY, 7 * DAY, YEAR * DAY],
        }[self.unit]
        return [round(period / self.step, 2) for period in in_units if period / self.step >= 2]


def regular(times: pd.Series) -> tuple[Timeline, np.ndarray, bool]:
    """The grid that suits at least two distinct times, each one's nearest row, and whether they all lie on it."""
    unit, ticks, day = ("number", times.to_numpy(float), 1) if pd.api.types.is_numeric_dtype(times) else _ticks(times)
    distinct = np.unique(ticks)
    gaps = np.diff(distinct)
    step = float(np.quantile(gaps, 0.5, method="lower"))
    finer = float(np.quantile(gaps, 0.1, method="lower"))
    if finer < 0.75 * step and step <= 4 * finer and np.allclose(gaps / finer, (gaps / finer).round(), atol=0.01):
        step = finer  # most rows have a gap after them
    if unit == "number" and (gaps % 1).any() and np.allclose(gaps / step, (gaps / step).round(), atol=0.2):
        step = float(gaps.sum() / (gaps / step).round().sum())  # rounded times, such as 1949.08
        exact = [1 / max(round(1 / step), 1), float(f"{step:.3g}")]
        step = next((each for each in exact if abs(each - step) * len(gaps) < step / 8), step)
    # Counting back from the last time keeps the forecast in step with the latest rows.
    positions = (ticks - distinct[-1]) / step
    rows = positions.round().astype(np.int64)
    timeline = Timeline(unit, float(distinct[-1] + rows.min() * step), step, day)
    return timeline, rows - rows.min(), bool(np.abs(positions - rows).max() < 0.15)


def _ticks(times: pd.Series) -> tuple[Unit, np.ndarray, int]:
    moments = times.to_numpy("datetime64[ms]")
    usual_days = np.median(np.diff(np.unique(moments)).astype(float)) / DAY
    if usual_days < 0.9:
        return "millisecond", moments.astype(np.int64), 1
    if usual_days > 28 and abs(usual_days / (YEAR / 12) - round(usual_days / (YEAR / 12))) < 0.1:
        day = 31 if times.dt.is_month_end.all() else int(times.dt.day.median())
        return "month", moments.astype("datetime64[M]").astype(np.int64), day
    days = moments.astype("datetime64[D]")
    if usual_days < 1.5 and np.is_busday(days).all() and len(np.unique(days)) > 5:
        return "business day", np.busday_count(A_MONDAY, days), 1
    return "day", days.astype(np.int64), 1
