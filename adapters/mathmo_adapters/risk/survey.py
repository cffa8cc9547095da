"""The conventions of NHANES: SAS transport files that join on SEQN, coded answers, and columns about the sample."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from mathmo import InputError, tables

LIMITS = tables.Limits(rows=2_000_000, columns=2000)
KEY = "SEQN"
DESIGN = re.compile(r"WT[A-Z0-9]+|SDMV\w+|SDDSRVYR|RIDSTATR|CYCLE", re.IGNORECASE)
QUESTION = re.compile(r"[A-Z]{2}[QD]\d{3}[A-Z0-9]{0,2}|DM[DQ][A-Z0-9]+|IND[A-Z]{2}IN[C2]", re.IGNORECASE)
CATEGORIES = re.compile(r"RIAGENDR|RIDRETH\d|DMDMART[LZ]", re.IGNORECASE)
EARLIER_NAMES = {"LBDHDL": "LBDHDD", "LBXHDD": "LBDHDD"}


def read(*sources: Any, only: Sequence[str] | None = None) -> pd.DataFrame:
    """One table, or XPT files and folders of them. Of XPT files it can read `only` some columns."""
    if len(sources) == 1 and (isinstance(sources[0], pd.DataFrame) or not _transport_files(sources[0])):
        if not isinstance(sources[0], pd.DataFrame) and Path(sources[0]).is_dir():
            raise InputError(f"{sources[0]} is a folder that holds no .xpt file.")
        return tables.read_table(sources[0], limits=tables.Limits() if only else LIMITS)
    if not all(not isinstance(source, pd.DataFrame) and _transport_files(source) for source in sources):
        raise InputError("Give one table. Only XPT files can be joined.")
    parts = [_transport(file, only) for source in sources for file in _transport_files(source)]
    if len(parts) > 1:
        # A file with several rows for each person, such as one of medicines, has no place in one row for each.
        parts = [part for part in parts if KEY in part and part[KEY].is_unique]
        if not parts:
            raise InputError(f"No XPT file in {sources[0]} has one row for each {KEY}.")
        parts = [_joined([part.set_index(KEY) for part in parts])]
    table = parts[0].set_axis(range(1, len(parts[0]) + 1))
    table.attrs["name"] = tables.name_of(sources[0])
    return table


def _joined(parts: list[pd.DataFrame]) -> pd.DataFrame:
    """Files of one cycle hold other columns, and files of another cycle other people."""
    columns = {
        name: pd.concat([part[name] for part in parts if name in part]).groupby(level=0).first()
        for name in dict.fromkeys(name for part in parts for name in part)
    }
    return pd.DataFrame(columns).copy().reset_index(names=KEY)


def _transport_files(source: str | Path) -> list[Path]:
    files = sorted(Path(source).rglob("*")) if Path(source).is_dir() else [Path(source)]
    return [file for file in files if file.name.lower().endswith((".xpt", ".xpt.gz")) and file.name[0] != "."]


def _transport(file: Path, only: Sequence[str] | None) -> pd.DataFrame:
    try:
        table = pd.read_sas(file, format="xport", encoding="latin-1").copy().rename(columns=EARLIER_NAMES)
    except Exception as error:  # pandas has no one error for a damaged file
        raise InputError(f"Cannot read {file} as a SAS transport file: {str(error).rstrip('.')}.") from None
    table = table.loc[:, table.columns.isin([KEY, *only])] if only else table
    return table.mask(table.isin([16.0**-65]), 0.0)  # which is how pandas reads a zero


def is_survey(table: pd.DataFrame) -> bool:
    names = [str(name).upper() for name in table.columns]
    return bool({KEY, "RIDAGEYR", "RIAGENDR"} & {*names}) or sum(bool(QUESTION.fullmatch(name)) for name in names) > 3


def no_answer_codes(cells: pd.Series) -> list[float]:
    """Refused and don't know are 7 and 9, or 77 and 99 and so on: the first such pair that is clear of the answers."""
    if not QUESTION.fullmatch(str(cells.name)) or not pd.api.types.is_numeric_dtype(cells) or cells.isna().all():
        return []
    for ones in (1, 11, 111, 1111, 11111, 111111):
        if not cells[~cells.isin([7 * ones, 9 * ones])].max() >= 7 * ones - 1:
            return [7.0 * ones, 9.0 * ones]
    return []


def is_category(cells: pd.Series) -> bool:
    codes = no_answer_codes(cells)
    return bool(CATEGORIES.fullmatch(str(cells.name))) or (codes == [7, 9] and cells[~cells.isin(codes)].nunique() <= 3)
