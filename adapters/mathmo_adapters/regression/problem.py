"""Makes a regression problem from a table, and says what was understood."""

import dataclasses
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from mathmo import InputError, Instance, Problem, tables
from mathmo_adapters.tabular import dealing, names

from .columns import Column, choose, codes, filled, spread, variables_of
from .kind import KIND
from .scoring import Answers

FEWEST_ROWS, MOST_ROWS, MOST_COLUMNS = 8, 2_000_000, 1000
FOLDS, ENOUGH_TO_VALIDATE, BLOCKS = 4, 120, 100


def build(
    *files: Any,
    target: Hashable | None = None,
    keep: Sequence[str] | str = (),
    drop: Sequence[str] | str = (),
    group: Hashable | None = None,
) -> Problem:
    table = _read(files, target)
    source, headings = table.attrs["name"], list(table.columns)
    target, group = names.column(table, target), group and names.column(table, group)
    kept, dropped = ([names.column(table, each) for each in names.listed(given)] for given in (keep, drop))
    if target in [group, *dropped]:
        raise InputError(f"{target!r} is the target, so --group and --drop cannot name it.")
    observed = codes(table, {"name": target, "levels": None, "missing": []})
    known = ~np.isnan(observed)
    table, observed = table[known], observed[known]
    if len(table) < FEWEST_ROWS:
        raise InputError(f"{source} has {len(table)} rows with a value of {target!r}. It takes {FEWEST_ROWS} or more.")

    units, group = _units(table, group, kept)
    sealed = dealing.sealed_rows(_typical(observed, units), units)
    if observed[~sealed].min() == observed[~sealed].max():
        raise InputError(f"{target!r} is the same in all rows of {source}, or nearly, so there is nothing to explain.")
    columns, left_out = choose(table[~sealed].drop(columns=[target, *dropped, *filter(None, [group])]), kept)
    omissions = _omissions(left_out)
    if not columns:
        raise InputError(" ".join(["No column is left to predict from.", *omissions]))
    if len(variables_of(columns)) > MOST_COLUMNS:
        raise InputError(f"{source} is over the limit of {MOST_COLUMNS:,} numeric columns and categories.")

    features = np.hstack([spread(codes(table, column), column) for column in columns])
    rows = Rows(features, observed, units, columns, str(target))
    search, test = rows.split(sealed)
    notes = [
        f"{source}: {len(table):,} rows, with {len(columns)} column{'s' * (len(columns) > 1)} to explain {target}.",
        *[f"{np.sum(~known):,} more rows have no {target}, and are not used."] * (not known.all()),
        *rows.account(search, test),
        *[f"Rows with the same {group} stay together."] * bool(group),
        *omissions,
    ]
    context = {"columns": columns, "headings": headings}
    return Problem("regression", rows.description(), KIND, search, [test], context=context, notes=notes)


def _read(files: Sequence[Any], target: Hashable | None) -> pd.DataFrame:
    if len(files) != 1:
        raise InputError("Give one table and its target: mathmo run regression FILE --target COLUMN.")
    table = tables.read_table(files[0], limits=tables.Limits(MOST_ROWS, MOST_COLUMNS)).rename(columns=str)
    if target is None:
        found = ", ".join(table.columns[:30])
        raise InputError(f"Name the target with --target COLUMN. The columns of {table.attrs['name']} are: {found}.")
    return table


def _units(table: pd.DataFrame, group: Hashable | None, kept: list[Hashable]) -> tuple[np.ndarray, Hashable | None]:
    if group is None:
        measured = [name for name, cells in table.items() if name in kept or _fractional(cells)]
        # Under another name, a current called Id is not taken for a person.
        return dealing.repeated_units(table.rename(columns={name: f"column {at}" for at, name in enumerate(measured)}))
    units = dealing.units_of(table[group])
    if units.max() + 1 < FEWEST_ROWS:
        raise InputError(f"{group!r} has {units.max() + 1} groups, and splitting needs {FEWEST_ROWS} or more.")
    return units, group


def _fractional(cells: pd.Series) -> bool:
    return pd.api.types.is_float_dtype(cells) and bool((cells % 1 > 0).any())


def _typical(observed: np.ndarray, units: np.ndarray) -> np.ndarray:
    """Shares that add up to each unit's mean rank, so that every split spans the target's range."""
    return pd.Series(observed).rank().to_numpy() / np.bincount(units)[units]


def _omissions(left_out: dict[Hashable, str]) -> list[str]:
    lines = names.omissions(left_out)
    return lines + ["To use an identifier as an input, add --keep COLUMN."] * ("an identifier" in left_out.values())


@dataclasses.dataclass(frozen=True)
class Rows:
    features: np.ndarray
    observed: np.ndarray
    units: np.ndarray
    columns: list[Column]
    target: str

    def split(self, sealed: np.ndarray) -> tuple[list[Instance], Instance]:
        """As many folds as give enough rows to score, then the fit on all unsealed rows, which the test repeats."""
        order = np.random.default_rng(0).permutation(len(sealed))
        rows, scored = order[~sealed[order]], self.scored(sealed)
        folds = dealing.deal(_typical(self.observed, self.units)[rows], self.units[rows], FOLDS)
        search, validated = [], rows[:0]
        for fold in range(FOLDS):
            held = rows[(folds == fold) & scored[rows]]
            if len(held) and len(validated) < ENOUGH_TO_VALIDATE:
                search.append(self.instance(f"fold {fold + 1}", rows[folds != fold], held))
                validated = np.append(validated, held)
        search.append(self.instance("all unsealed rows", rows, validated))
        return search, self.instance("sealed test", rows, order[(sealed & scored)[order]])

    def scored(self, sealed: np.ndarray) -> np.ndarray:
        """Complete rows, if there are enough. The error of a filled gap would drown that of the equation."""
        complete = ~np.isnan(self.features).any(axis=1)
        enough = all(complete[side].sum() >= max(2, min(side.sum() / 2, 100)) for side in (sealed, ~sealed))
        return complete if enough else np.ones(len(complete), bool)

    def instance(self, name: str, training: np.ndarray, scored: np.ndarray) -> Instance:
        variables = [variable["name"] for variable in variables_of(self.columns)]
        blocks = pd.factorize(self.units[scored])[0] % BLOCKS
        inputs = {"features": self.features[training], "target": self.observed[training]}
        answers = Answers(self.observed[scored], blocks, variables, self.target)
        return Instance(inputs, answers, {"features": filled(self.features[scored], self.columns)}, name)

    def account(self, search: list[Instance], test: Instance) -> list[str]:
        validated, tested = (len(each.answers.observed) for each in (search[-1], test))
        folds = f" in {len(search) - 1} folds" * (len(search) > 2)
        notes = [f"The search scores on {validated:,} held-out rows{folds}, and the sealed test on {tested:,} others."]
        if gaps := np.isnan(self.features).any(axis=1).sum():
            all_scored = tested + len(test.inputs["target"]) == len(self.observed)
            treatment = "are scored with the column's median in its place" if all_scored else "are not scored"
            notes.append(f"{gaps:,} rows lack a value, and {treatment}.")
        return notes

    def description(self) -> str:
        inputs = [
            column["name"] if variable["level"] is None else f"1 for one category of {column['name']} and otherwise 0"
            for column in self.columns
            for variable in column["variables"]
        ]
        return (
            f"Find a short and accurate equation for {self.target}, from a table of {len(self.observed):,} rows. "
            f"The columns are: {'; '.join(f'x{index}, {name}' for index, name in enumerate(inputs))}."
        )
