"""Numbers as people spell them: decimal points or commas, grouped thousands, and marks for a missing value."""

from typing import Any

import pandas as pd
import pyarrow as pa

from mathmo.errors import InputError

MINUS, SPACES = "\u2212", " \u00a0\u202f'\u2019"
MISSING = ("", "-", "--", ".", "?", "na", "n/a", "#n/a", "nan", "nat", "<na>", "null", "none")


def _spelling(decimal: str, thousands: str) -> str:
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{thousands}{SPACES}][0-9]{{3}})+)"
    return rf"[-+{MINUS}]?(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][-+]?[0-9]+)?"


SPELLINGS = {".": _spelling(".", ","), ",": _spelling(",", ".")}
NUMBER_LIKE = "|".join(f"(?:{pattern})" for pattern in SPELLINGS.values())


def parse_numbers(table: pd.DataFrame, separator: str) -> pd.DataFrame:
    """Convert the text columns that hold only numbers. 1,234 is read as the file's other numbers say it must be."""
    text = {name: column.astype("str").str.strip() for name, column in table.items() if _is_text(column)}
    plain = {name: _plain(column) for name, column in text.items()}
    if separator != ";" and all(column is not None or not _any_number(text[name]) for name, column in plain.items()):
        return _with(table, text, {name: column for name, column in plain.items() if column is not None})

    text_or_missing = {
        name: column.str.normalize("NFKC").mask(column.str.lower().isin(MISSING)) for name, column in text.items()
    }
    fits = {name: _decimal_marks(column.dropna()) for name, column in text_or_missing.items()}
    certain = {marks for marks in fits.values() if len(marks) == 1}
    parsed = {}
    for name, marks in fits.items():
        column = text_or_missing[name]
        if len(marks) == 2:
            marks = certain.copy().pop() if len(certain) == 1 else _convention(table, name, column, separator)
        if marks:
            digits = column.str.replace(f"[{SPACES}{'.,'.replace(marks, '')}]", "", regex=True)
            parsed[name] = _plain(digits.str.replace(",", ".").str.replace(MINUS, "-").str.removeprefix("+"))
    return _with(table, text, parsed)


def _is_text(column: pd.Series) -> bool:
    return column.dtype == object or isinstance(column.dtype, pd.StringDtype)


def _plain(column: pd.Series) -> Any:
    """The column as numbers if it needs no interpreting, which is quick to try, or else None."""
    cells = pa.array(column.mask(column == ""))
    for kind in (pa.int64(), pa.float64()):
        try:
            return cells.cast(kind).to_numpy(zero_copy_only=False)
        except pa.ArrowInvalid:
            continue
    return None


def _any_number(column: pd.Series) -> bool:
    return bool(column.str.fullmatch(NUMBER_LIKE).any())


def _decimal_marks(cells: pd.Series) -> str:
    """The decimal marks under which every cell is a number."""
    return "".join(mark for mark, pattern in SPELLINGS.items() if len(cells) and cells.str.fullmatch(pattern).all())


def _convention(table: pd.DataFrame, name: Any, column: pd.Series, separator: str) -> str:
    """The decimal mark of a column that reads both ways, in a file whose other columns do not settle it."""
    marked = column[column.str.contains("[.,]", na=False)]
    if marked.empty:
        return "."
    cell = marked.iloc[0]
    if ("," in cell) == (separator == ";"):  # semicolons go with decimal commas, and other separators with points
        return "," if separator == ";" else "."
    raise InputError(
        f"{table.attrs['name']}, row {marked.index[0]}, column {name!r}: {cell} could be a decimal or thousands. "
        "Save the file as .xlsx, or with commas between columns, decimal points and no thousands separator."
    )


def _with(table: pd.DataFrame, text: dict[Any, pd.Series], parsed: dict[Any, Any]) -> pd.DataFrame:
    columns = {name: text[name].mask(text[name] == "") if name in text else column for name, column in table.items()}
    result = pd.DataFrame(columns | parsed, index=table.index)
    result.attrs = table.attrs
    return result
