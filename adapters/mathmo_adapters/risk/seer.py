"""SEER: death within five years of a diagnosis of breast cancer."""

from typing import Any

from mathmo import Problem, tables
from mathmo_adapters.tabular import names
from mathmo_datasets import health

from . import survey
from .problem import from_table
from .target import read_time

REMARK = (
    "The open extract has 4,024 rows. The paper's cohort of 100,000 needs a data agreement with the SEER Program: "
    "if you have one, pass your export as FILE."
)
OUTCOMES = (
    "vital status|cause specific death|other cause of death|cod to site|year of (follow up|death)|survival months"
)


def build(*files: Any, horizon: float = 60, drop: Any = (), **options: Any) -> Problem:
    table = survey.read(*(files or [health.SEER]))
    status = tables.require_column(table, "Status", "Vital status recode", "Vital status")
    months = tables.require_column(table, "Survival Months")
    table[months] = read_time(table[months]) + 0.5  # SEER counts completed months, so a death at 60 is past five years
    kept = [names.column(table, name) for name in names.listed(options.get("keep"))]
    # A SEER*Stat export may hold other columns about how the follow-up ended.
    ended = [name for name in table if names.has(name, OUTCOMES) and name not in (status, months, *kept)]
    remarks = [REMARK, *[f"Left out {', '.join(map(str, ended))}: about how the follow-up ended."] * bool(ended)]
    return from_table(
        "seer",
        table,
        status,
        follow_up=months,
        horizon=horizon,
        drop=[*names.listed(drop), *map(str, ended)],
        remarks=remarks,
        **options,
    )
