"""From a raw table to the matrix that models take. Exports carry this file, so it imports nothing of mathmo's."""

import re
import unicodedata
from typing import Any

import numpy as np
import pandas as pd

NO_VALUE = {"", "-", "--", "?", "na", "n/a", "#n/a", "nan", "nat", "<na>", "null", "none"}
NO_ANSWER = NO_VALUE | {"unknown", "unk", "missing", "refused", "don't know", "not known", "not done", "nd", "blank(s)"}
SHORT_FORMS = {"y": "yes", "n": "no", "true": "yes", "false": "no"}
OTHER = -1
MARKED_NUMBER = re.compile(r"[<>≤≥~]?=? ?[$€£]? ?([-+]?[\d.,]*\d(?:e[-+]?\d+)?) ?[%+$€£]?")


def label(cell: Any) -> str:
    """The same for values that differ only in letter case, spacing, or the way a whole number is written."""
    text = " ".join(unicodedata.normalize("NFKC", str(cell)).casefold().split()).removesuffix(".")
    return re.sub(r"^(-?\d+)\.0+$", r"\1", SHORT_FORMS.get(text, text))


def number(cell: Any) -> float | None:
    """Reads 1.5, 1,5, $1,200.50, 45% and <5 (as 5). None for anything else, and for 1,200, which is ambiguous."""
    if (text := label(cell)) in NO_ANSWER:
        return np.nan
    if text in ("yes", "no"):
        return float(text == "yes")
    if not (match := MARKED_NUMBER.fullmatch(text.replace("\u2212", "-"))):
        return None
    if re.fullmatch(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?", digits := match[1]):
        return float(digits.replace(",", "")) if "." in digits or digits.count(",") > 1 or "$" in text else None
    try:
        return float(digits.replace(",", "."))
    except ValueError:
        return None


def encode_column(cells: pd.Series, column: dict[str, Any]) -> np.ndarray:
    if column["levels"] is None and pd.api.types.is_numeric_dtype(cells):
        values = cells.to_numpy(dtype=float, na_value=np.nan)
        return np.where(np.isin(values, column["missing"]) | np.isinf(values), np.nan, values)
    positions, distinct = pd.factorize(cells)
    if column["levels"] is None:
        found = [number(cell) for cell in distinct]
        if None in found:
            row = cells.index[positions == found.index(None)][0]
            raise ValueError(
                f"row {row}, column {column['name']!r}: {distinct[found.index(None)]!r:.60} is not a number"
            )
        found = [np.nan if value in column["missing"] else value for value in found]
    else:
        codes = {label(level): float(code) for code, level in enumerate(column["levels"])}
        codes |= dict.fromkeys([*NO_VALUE, *map(label, column["missing"])], np.nan)
        found = [codes.get(label(cell), OTHER) for cell in distinct]
        if len(column["levels"]) == found.count(OTHER) == 2 and not {0, 1} & {*found} and len(cells) >= 20:  # recoded
            raise ValueError(f"column {column['name']!r} must hold {' or '.join(column['levels'])}, as in training")
    return np.array([*found, np.nan], float)[positions]


def encode(table: pd.DataFrame, columns: list[dict[str, Any]]) -> np.ndarray:
    """Finds each column by its name, in any order and letter case. Raises ValueError for what cannot be read."""
    features = np.empty((len(table), len(columns)))
    names = [str(name).strip() for name in table.columns]
    loose = [re.sub(r"[\W_]+", "", label(name)) for name in names]
    for index, column in enumerate(columns):
        wanted = re.sub(r"[\W_]+", "", label(column["name"]))
        if column["name"] not in names and loose.count(wanted) != 1:
            raise ValueError(f"it needs one column named {column['name']!r}, and has {loose.count(wanted)}")
        position = names.index(column["name"]) if column["name"] in names else loose.index(wanted)
        features[:, index] = encode_column(table.iloc[:, position], column)
    return features
