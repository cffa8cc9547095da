"""Makes a risk problem from a table, and says what was understood."""

import dataclasses
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from mathmo import INTERPRETABILITY, InputError, Instance, Problem
from mathmo_adapters.tabular import dealing, names

from . import predictors, splits, survey
from .censoring import usual_horizon
from .kind import KIND, encoded
from .target import find_follow_up, read_event, read_time

FEWEST_EVENTS, MANY_ROWS = 20, 200_000


def build(*files: Any, target: str | None = None, **options: Any) -> Problem:
    if not files:
        raise InputError("Give a table and its outcome: mathmo run risk FILE --target COLUMN.")
    table = survey.read(*files)
    if target is None:
        found = ", ".join(map(str, table.columns[:30]))
        raise InputError(f"Name the outcome with --target COLUMN. The columns of {table.attrs['name']} are: {found}.")
    return from_table("risk", table, target, **options)


def from_table(
    name: str,
    table: pd.DataFrame,
    target: Hashable,
    *,
    event: Any = None,
    follow_up: Hashable | None = None,
    horizon: float | None = None,
    group: Hashable | None = None,
    keep: Sequence[str] | str = (),
    drop: Sequence[str] | str = (),
    interpretability: bool = False,
    remarks: Sequence[str] = (),
) -> Problem:
    survey.LIMITS.check(table.attrs["name"], *table.shape)
    table, coded = table.rename(columns=str), survey.is_survey(table)
    target, follow_up, group = (
        None if each is None else names.column(table, each) for each in (target, follow_up, group)
    )
    kept, dropped = ([names.column(table, each) for each in names.listed(given)] for given in (keep, drop))
    if len(roles := [*filter(None, [target, follow_up, group]), *{*dropped}]) > len({*roles}):
        raise InputError("--target, --follow-up, --group and --drop must name different columns.")
    if clashes := {*kept} & {*roles} - {group}:
        raise InputError(f"Cannot keep {clashes.pop()!r}, which is part of the outcome or is dropped.")
    happened, called = read_event(table[target], event, coded)
    follow_up = follow_up or find_follow_up(table.drop(columns=[*roles, *kept]), happened, target)
    if horizon is not None and not (follow_up and 0 < horizon < np.inf):
        raise InputError("--horizon needs a time above 0, and a column of follow-up times: --follow-up COLUMN.")
    if follow_up and event is None and called == "1" and names.has(target, "censored|censor|alive|survived"):
        raise InputError(
            f"In {target!r}, 1 may mean that there was no event. Say which value is the event with --event."
        )
    time = read_time(table[follow_up]) if follow_up else None
    known = ~np.isnan(happened if time is None else happened + time)
    table, happened, time = table[known], happened[known], None if time is None else time[known]
    _require_events(happened, np.ones(len(happened)), f"{target} = {called}")

    offered = table.drop(columns=[each for each in [*roles, follow_up] if each and each not in kept])
    units, group = (
        (dealing.units_of(table[group]), group) if group else dealing.repeated_units(table.drop(columns=target))
    )
    if units.max() + 1 < dealing.FEWEST_GROUPS:
        raise InputError(
            f"{group!r} has {units.max() + 1} groups, and splitting needs {dealing.FEWEST_GROUPS} or more."
        )
    sealed = dealing.sealed_rows(happened, units)
    _require_both([happened[sealed], happened[~sealed]])
    columns, left_out = predictors.choose(offered[~sealed], happened[~sealed], kept, coded)
    if not columns:
        raise InputError(" ".join(["No column is left to predict from.", *_omissions(left_out)]))
    cohort = splits.Cohort(encoded(table, columns), happened, units, columns, f"{target} = {called}")
    if time is not None:
        horizon = horizon or usual_horizon(time[~sealed], happened[~sealed])
        event_name = f"{cohort.event_name} by {follow_up} {horizon:g}"
        cohort = dataclasses.replace(cohort, time=time, horizon=horizon, event_name=event_name)
        _require_events(*cohort.labels(np.arange(len(time))), event_name)
        left_out = {follow_up: "the follow-up time, which is part of the outcome"} | left_out
    search, test = cohort.split(sealed)
    _require_both([each.answers.outcome[each.answers.weights > 0] for each in (test,)])
    _require_both([each.inputs["outcome"][each.inputs["weights"] > 0] for each in search])

    notes = [
        *_account(cohort, table.attrs["name"], (~known).sum(), group, search, test),
        *_omissions(left_out),
        *remarks,
    ]
    notes += ["Codes for refused and don't know (7 and 9, 77 and 99, and so on) are read as missing."] * coded
    objectives = [*KIND.objectives, *[INTERPRETABILITY] * interpretability]
    kind = dataclasses.replace(KIND, objectives=objectives)
    if len(table) > MANY_ROWS:  # little more than one model from each framework, and the time to fit them
        kind = dataclasses.replace(kind, iterations=10, seconds=KIND.seconds * len(table) / MANY_ROWS)
    return Problem(name, _description(target, test), kind, search, [test], context={"columns": columns}, notes=notes)


def _require_events(outcome: np.ndarray, weights: np.ndarray, event: str) -> None:
    events, others = (int(np.sum((outcome == side) & (weights > 0))) for side in (1, 0))
    if min(events, others) < FEWEST_EVENTS:
        raise InputError(
            f"Too few events to validate a model: {events} rows have {event} and {others} are known not to. "
            f"It takes {FEWEST_EVENTS} of each."
        )


def _require_both(splits: list[np.ndarray]) -> None:
    if any(len(np.unique(outcome)) < 2 for outcome in splits):
        raise InputError("A split has one outcome only, because the events fall in too few groups or too late.")


def _account(
    cohort: splits.Cohort, source: str, unknown: int, group: Hashable | None, search: list[Instance], test: Instance
) -> list[str]:
    rows, timed = len(cohort.event), cohort.time is not None
    outcome, weights = cohort.labels(np.arange(rows))
    notes = [
        f"{source}: {rows:,} rows and {len(cohort.columns)} predictors. The event is {cohort.event_name}: "
        f"{outcome.sum():,.0f} rows, a {'Kaplan-Meier ' * timed}risk of {np.average(outcome, weights=weights):.1%}."
    ]
    if timed:
        notes.append(
            f"{np.sum(weights == 0):,} rows are censored before then. They count through inverse-probability weights, "
            "and directly in survival models. --horizon sets another time."
        )
    if unknown:
        notes.append(f"{unknown:,} more rows have no outcome{' or no follow-up time' * timed}, and are not used.")
    validation = f"{splits.FOLDS}-fold cross-validation"
    if len(search) < splits.FOLDS:
        validation = f"{sum(len(each.answers.outcome) for each in search):,} held-out rows"
    together = f" Rows with the same {group} stay together." if group else ""
    return [*notes, f"The search scores on {validation}, and {len(test.answers.outcome):,} rows are sealed.{together}"]


def _omissions(left_out: dict[Hashable, str]) -> list[str]:
    lines = names.omissions(left_out)
    return [*lines, *["If one of those is known before the outcome is, use it with --keep COLUMN."] * bool(lines)]


def _description(target: Hashable, test: Instance) -> str:
    columns = ", ".join(
        f"{column['name']} ({len(column['levels'])} categories)" if column["levels"] else column["name"]
        for column in test.answers.columns
    )
    timed = " by a fixed horizon, from censored follow-up" * ("time" in test.inputs["about"])
    return (
        f"Predict the probability of the binary outcome {target}{timed}, with good discrimination and calibration. "
        f"There are up to {len(test.inputs['outcome']):,} training rows. The columns, in order, are: {columns}."
    )
