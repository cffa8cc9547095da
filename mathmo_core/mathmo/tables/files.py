"""From a file or a DataFrame to a clean table, and from a table to CSV."""

import contextlib
import csv
import io
import itertools
import re
import statistics
from collections.abc import Iterator
from pathlib import Path

import chardet
import clevercsv
import pandas as pd

from mathmo.errors import InputError
from mathmo.tables.layout import find_table
from mathmo.tables.limits import CHUNK, Limits, check_bytes, check_workbook, chunks
from mathmo.tables.spelling import parse_numbers

Source = str | Path | pd.DataFrame

SPREADSHEETS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
# Among all code pages, a short file with one accent is anyone's guess.
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "cp1251")
SAMPLE_LINES, SAMPLE_WIDTH = 50, 2000
ANY_SIZE = Limits()


def name_of(source: Source) -> str:
    """What to call `source` in a message."""
    return source.attrs.get("name", "the DataFrame") if isinstance(source, pd.DataFrame) else Path(source).name


def is_table(source: Source) -> bool:
    """Whether it is a table by its type or its file name."""
    suffixes = (".csv", ".tsv", ".parquet", *SPREADSHEETS)
    return isinstance(source, pd.DataFrame) or str(source).lower().removesuffix(".gz").endswith(suffixes)


def is_text(source: Source) -> bool:
    return not isinstance(source, pd.DataFrame) and Path(source).suffix.lower() not in (".parquet", *SPREADSHEETS)


def read_text(file: str | Path, opening: bool = False) -> str:
    """A text file in any usual encoding, which may be gzipped, with every line ending as a line feed.

    Its `opening` is the first megabyte, to tell its format and size by.
    """
    with _reading(file):
        data = b"".join(itertools.islice(chunks(file), 1 if opening else None))
        encoding = chardet.detect(data, max_bytes=len(data) or 1, include_encodings=ENCODINGS)["encoding"]
        if encoding is None:
            raise InputError(f"{file} is not a text file.")
        return io.TextIOWrapper(io.BytesIO(data), encoding, "replace" if opening else "strict").read()


def read_table(source: Source, header: bool | None = None, limits: Limits = ANY_SIZE) -> pd.DataFrame:
    """A CSV, TSV, Excel or Parquet file or a DataFrame, without its titles, empty rows and totals.

    Columns of numbers are numeric however they were spelt, and the rest are text. The index holds the file's row
    numbers, for messages. With no header row the columns are 0, 1, ...; pass `header` where that is known.
    """
    separator = ""
    if isinstance(source, pd.DataFrame):
        table = _from_frame(source)
    elif Path(source).suffix.lower() == ".parquet":
        with _reading(source):
            limits.check_parquet(source)
            table = _from_frame(pd.read_parquet(source))
    elif Path(source).suffix.lower() in SPREADSHEETS:
        table = find_table(_sheet(source), header)
    else:
        cells, separator = _delimited(source, limits)
        table = find_table(cells, header)
    if table.empty:
        raise InputError(f"{name_of(source)} holds no rows of data.")
    limits.check(name_of(source), *table.shape)
    table.attrs["name"] = name_of(source)
    return parse_numbers(table, separator)


def to_csv(table: pd.DataFrame) -> str:
    """Comma-separated, with text that a spreadsheet would run as a formula marked as text."""

    def inert(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and re.match(r"\s*(?![+-][\d.]+$)[=+\-@]", cell) else cell

    safe = table.apply(lambda column: column if pd.api.types.is_numeric_dtype(column) else column.map(inert))
    return safe.rename(columns=inert).to_csv(index=False, lineterminator="\n")


@contextlib.contextmanager
def _reading(file: str | Path) -> Iterator[None]:
    try:
        check_bytes(file, Path(file).stat().st_size)
        yield
    except InputError:
        raise
    except Exception as error:  # each library has its own errors for a damaged file
        reason = getattr(error, "strerror", None) or str(error).strip().partition("\n")[0] or type(error).__name__
        raise InputError(f"Cannot read {file}: {reason.rstrip('.')}.") from None


def _from_frame(frame: pd.DataFrame) -> pd.DataFrame:
    labelled = any(frame.index.names) or not pd.api.types.is_integer_dtype(frame.index)
    table = frame.reset_index(drop=not labelled, allow_duplicates=True)
    table = table.rename(columns=lambda name: name.strip() if isinstance(name, str) else name)
    if table.columns.has_duplicates:
        raise InputError(f"Two columns are named {table.columns[table.columns.duplicated()][0]!r}.")
    # A table that was read before keeps its file's row numbers.
    return table.set_axis(frame.index if "name" in frame.attrs and not labelled else table.index + 1).dropna(how="all")


def _sheet(file: str | Path) -> pd.DataFrame:
    """The first sheet that holds a table, and not just notes."""
    with _reading(file):
        check_workbook(file)
    with _reading(file), pd.ExcelFile(file, engine="calamine") as book:
        for name in book.sheet_names:
            cells = pd.read_excel(book, name, header=None, dtype="str", na_filter=False)
            if ((cells != "").sum(axis=1) > 1).sum() > 1:
                return cells
        return pd.read_excel(book, 0, header=None, dtype="str", na_filter=False)


def _dialect(text: str) -> tuple[str, int]:
    """The separator, and how many columns the first lines have at least half the time."""
    lines = [line[0] for line in itertools.islice(re.finditer(r"(?m)^(?!#).*\S.*", text), SAMPLE_LINES)]
    sample = "\n".join(line[:SAMPLE_WIDTH] for line in lines)
    dialect = sample and clevercsv.Detector().detect(sample, delimiters=list(",;\t| "), method="consistency")
    separator = (dialect and dialect.delimiter) or ","
    return separator, statistics.median_low([_width(re.sub('".*?"', "x", line), separator) for line in lines] or [0])


def _width(line: str, separator: str) -> int:
    return len(line.split()) if separator == " " else line.count(separator) + 1


def _delimited(file: str | Path, limits: Limits) -> tuple[pd.DataFrame, str]:
    with _reading(file):
        if Path(file).stat().st_size > CHUNK or Path(file).suffix.lower() == ".gz":
            limits.check_text(file, _dialect(read_text(file, opening=True))[1])
        text = read_text(file)
        text = re.sub(r"(?m)^```.*", "", text) if text.lstrip().startswith("```") else text  # pasted from a chat
        separator = _dialect(text)[0]
        # An upper bound will do: pandas needs room for the widest row, and empty columns are dropped.
        width = max(_width(line, separator) for line in text.split("\n"))
        ANY_SIZE.check(file, text.count("\n"), width)
        if '"' in text:  # a quoted cell may span lines
            width = max(width, *map(len, csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)))
        parts = pd.read_csv(
            io.BytesIO(text.encode() or b"\n"),
            sep=r"\s+" if separator == " " else separator,
            names=range(max(width, 1)),
            dtype="str",
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            chunksize=max(1, 2_000_000 // max(width, 1)),
        )
        return pd.concat(parts), separator
