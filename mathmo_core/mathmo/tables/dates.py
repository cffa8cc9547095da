"""Dates and times as people spell them. One column has one spelling, and an ambiguous one is never guessed."""

import re
from datetime import date
from typing import Any, NamedTuple

import pandas as pd

from mathmo.errors import InputError

ORDERS = ("dmy", "mdy", "ymd")
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
SAMPLE, FUTURE_YEARS = 50, 10

_MONTH = rf"\b({'|'.join(MONTHS)})[a-z]*\b\.?"
_CLOCK = r"(?:[t ,]+(\d{1,2}):(\d\d)(?::(\d\d(?:\.\d+)?))? ?([ap]m)? ?(z|utc|gmt|[+-]\d\d(?::?\d\d)?)?)?"
# What each spelling becomes: three fields between slashes, where a marked field cannot be taken for another.
_REWRITES = (
    (r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[., ]+", ""),
    (r"(\d)(?:st|nd|rd|th)\b(?: of)?", r"\1"),
    (r"^(\d{4})(\d\d)(\d\d)$", r"\1/\2/\3"),
    (r"^(\d{4})[-/. :]?m?(\d\d?)$", r"\1/\2/1"),
    (r"^(\d\d?)[-/. ](\d{4})$", r"\2/\1/1"),
    (r"^q([1-4])[-/. ]*(\d{4}|\d\d)$", r"y\2/q\1/1"),
    (r"^(\d{4})[-/. :]*q([1-4])$", r"\1/q\2/1"),
    (r"^(\d{4})[- ]?w(\d\d?)$", r"\1/w\2/1"),
    (r"(?<=\d)(?=[a-z]{3})|(?<=[a-z]{3})(?=\d)", " "),
    (rf"^{_MONTH}[-/ ,']+(\d{{4}}|\d\d)$", r"y\2/\1/1"),
    (rf"^(\d{{4}}|\d\d?)[-/ ]+{_MONTH}$", r"y\1/\2/1"),
    (rf"^{_MONTH}[-/ ]+(\d\d?)[-/ ,]+(\d{{4}}|\d\d)$", r"y\3/\1/\2"),
    (rf"^(\d\d?)[-/. ]+{_MONTH}[-/ ,]+(\d{{4}}|\d\d)$", r"y\3/\2/\1"),
    (rf"^(\d{{4}})[-/. ]+{_MONTH}[-/ ]+(\d\d?)$", r"\1/\2/\3"),
)
_FIELDS = r"^(y?\d{1,4})[-/. ]+([qw]?\d\d?|[a-z]{3})[-/. ]+(\d{1,4})\.?$"
_MONTH_NUMBERS = {name: str(number) for number, name in enumerate(MONTHS, 1)} | {
    f"q{n}": str(3 * n - 2) for n in (1, 2, 3, 4)
}


class Dates(NamedTuple):
    times: pd.Series
    """With no time zone, and NaT for an empty cell. Times with several offsets are in UTC."""
    order: str
    """The order of day, month and year that the cells were read in."""


def is_dates(cells: pd.Series) -> bool:
    """Whether most of the first cells are dates. Numbers never are: only a column's name can say so."""
    if pd.api.types.is_datetime64_any_dtype(cells) or isinstance(cells.dtype, pd.PeriodDtype):
        return True
    if pd.api.types.is_numeric_dtype(cells) or (sample := cells.dropna().iloc[:SAMPLE]).empty:
        return False
    return bool(_split(sample)[0][0].notna().mean() > 0.6)


def parse_dates(cells: pd.Series, where: str, order: str | None = None, remedy: str = "") -> Dates:
    """`order` settles cells that read in several ways. `where` opens a message, and `remedy` says how to give it."""
    if order not in (None, *ORDERS):
        raise InputError(f"The order of a date must be {', '.join(ORDERS[:-1])} or {ORDERS[-1]}, not {order!r}.")
    if isinstance(cells.dtype, pd.PeriodDtype):
        return Dates(cells.dt.start_time, "ymd")
    if pd.api.types.is_datetime64_any_dtype(cells):
        midnight = (cells.dropna() == cells.dropna().dt.normalize()).all()
        return Dates(cells.dt.tz_localize(None) if midnight or not cells.dt.tz else cells.dt.tz_convert(None), "ymd")
    filled = cells.dropna()
    fields, clock = _split(filled)
    year_first = fields[0].str.fullmatch(r"y\d+|\d{4}", na=False)
    readings = {each: _read(fields, year_first, each) + clock for each in ORDERS}
    fitting = {each: times for each, times in readings.items() if times.notna().all()}
    if not fitting:
        row: Any = min(readings.values(), key=lambda times: times.isna().sum()).isna().idxmax()
        raise InputError(f"{where}, row {row}: {str(filled[row])!r:.60} is no date in the same form as the others.")
    if year_first.all():
        order = "ymd"
    if order not in fitting:
        order, *others = _plausible(fitting)
        for other in others:
            if (differ := fitting[order] != fitting[other]).any():
                row = differ.idxmax()
                raise InputError(
                    f"{where}, row {row}: the day and month are ambiguous, as {filled[row]} could be "
                    f"{fitting[order][row]:%d %B %Y} or {fitting[other][row]:%d %B %Y}. "
                    f"Write dates as 2024-01-31{remedy and ', or '}{remedy}."
                )
    return Dates(fitting[order].reindex(cells.index), order)


def _plausible(fitting: dict[str, pd.Series]) -> list[str]:
    """With two digits for the year, 31/01/20 also reads as 2031. That reading loses if it scatters the dates."""
    spans = {order: times.max() - times.min() for order, times in fitting.items()}
    usual = [order for order in fitting if order != "ymd"]
    scattered = usual and "ymd" in spans and spans["ymd"] >= min(spans[order] for order in usual)
    return usual if scattered else list(fitting)


def _split(cells: pd.Series) -> tuple[pd.DataFrame, pd.Series]:
    """The three fields of each date, and the time of day."""
    text = cells.astype("str").astype(object).str.strip().str.lower().str.replace(r"\s+", " ", regex=True)
    parts = text.str.replace(r"^(\d{6,8})\.0$", r"\1", regex=True).str.extract(f"^(.*?){_CLOCK}$")
    codes, days = pd.factorize(parts[0].fillna(""))  # many rows share a day
    for pattern, replacement in _REWRITES:
        days = days.str.replace(re.compile(pattern), replacement, regex=True)
    hours, minutes, seconds = (pd.to_numeric(parts[column]).fillna(0) for column in (1, 2, 3))
    valid = (hours <= 24) & (minutes < 60) & (seconds < 61)
    hours = hours.where(parts[4].isna(), hours % 12 + 12 * (parts[4] == "pm"))
    if parts[5].nunique() > 1 and (hours + minutes).any():
        offsets = parts[5].str.extract(r"([+-])(\d\d):?(\d\d)?")
        ahead = 60 * pd.to_numeric(offsets[1]).fillna(0) + pd.to_numeric(offsets[2]).fillna(0)
        minutes = minutes - ahead.where(offsets[0] == "+", -ahead)
    clock = pd.to_timedelta((1000 * (3600 * hours + 60 * minutes + seconds)).round().where(valid), unit="ms")
    return days.str.extract(_FIELDS).iloc[codes].set_axis(cells.index), clock


def _read(fields: pd.DataFrame, year_first: pd.Series, order: str) -> pd.Series:
    """NaT where a cell is no date in this order."""
    year, month, day = (
        fields[order.index(part)].mask(year_first, fields["ymd".index(part)]).fillna("") for part in "ymd"
    )
    digits = year.str.removeprefix("y")
    years = pd.to_numeric(digits, errors="coerce")
    latest = date.today().year + FUTURE_YEARS
    years = (
        years.mask(digits.str.len() <= 2, latest - (latest - years) % 100).astype("Int64").astype("str").str.zfill(4)
    )
    text = years + "-" + month.replace(_MONTH_NUMBERS).astype("str") + "-" + day.astype("str")
    days = pd.to_datetime(text, format="%Y-%m-%d", errors="coerce")
    if month.str.startswith("w").any():
        days = days.fillna(pd.to_datetime(text, format="%G-w%V-%u", errors="coerce"))
    return days.astype("datetime64[us]")
