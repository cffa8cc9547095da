"""From a file or a DataFrame to a clean table, and from a table to CSV."""

import contextlib
import csv
import gzip
import io
import itertools
import re
from collections.abc import Iterator
from pathlib import Path

import chardet
import clevercsv
import pandas as pd

from mathmo.errors import InputError
from mathmo.tables.layout import find_table
from mathmo.tables.spelling import parse_numbers

Source = str | Path | pd.DataFrame

MOST_BYTES, MOST_CELLS = 1 << 30, 100_000_000
SPREADSHEETS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
# Among all code pages, a short file with one accent is anyone's guess.
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "cp1251")
SAMPLE_LINES, SAMPLE_WIDTH = 50, 2000


def name_of(source: Source) -> str:
    """What to call `source` in a message."""
    return source.attrs.get("name", "the DataFrame") if isinstance(source, pd.DataFrame) else Path(source).name


def is_table(source: Source) -> bool:
    """Whether it is a table by its type or its file name."""
    suffixes = (".csv", ".tsv", ".parquet", *SPREADSHEETS)
    return isinstance(source, pd.DataFrame) or str(source).lower().removesuffix(".gz").endswith(suffixes)


def read_text(file: str | Path) -> str:
    """A text file in any usual encoding, which may be gzipped, with every line ending as a line feed."""
    with _reading(file), (gzip.open if str(file).lower().endswith(".gz") else open)(file, "rb") as stream:
        data = b"".join(itertools.islice(iter(lambda: stream.read(1 << 20), b""), (MOST_BYTES >> 20) + 1))
        _check_size(file, len(data))
        encoding = chardet.detect(data, max_bytes=len(data) or 1, include_encodings=ENCODINGS)["encoding"]
        if encoding is None:
            raise InputError(f"{file} is not a text file.")
        return io.TextIOWrapper(io.BytesIO(data), encoding).read()


def read_table(source: Source, header: bool | None = None) -> pd.DataFrame:
    """A CSV, TSV, Excel or Parquet file or a DataFrame, without its titles, empty rows and totals.

    Columns of numbers are numeric however they were spelt, and the rest are text. The index holds the file's row
    numbers, for messages. With no header row the columns are 0, 1, ...; pass `header` where that is known.
    """
    separator = ""
    if isinstance(source, pd.DataFrame):
        table = _from_frame(source)
    elif Path(source).suffix.lower() == ".parquet":
        with _reading(source):
            table = _from_frame(pd.read_parquet(source))
    elif Path(source).suffix.lower() in SPREADSHEETS:
        table = find_table(_sheet(source), header)
    else:
        cells, separator = _delimited(source)
        table = find_table(cells, header)
    if table.empty:
        raise InputError(f"{name_of(source)} holds no rows of data.")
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
        _check_size(file, Path(file).stat().st_size)
        yield
    except InputError:
        raise
    except Exception as error:  # each library has its own errors for a damaged file
        reason = getattr(error, "strerror", None) or str(error).strip().partition("\n")[0] or type(error).__name__
        raise InputError(f"Cannot read {file}: {reason.rstrip('.')}.") from None


def _check_size(file: str | Path, size: int) -> None:
    if size > MOST_BYTES:
        raise InputError(f"{file} is over the limit of {MOST_BYTES >> 30} GB.")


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
    with _reading(file), pd.ExcelFile(file, engine="calamine") as book:
        for name in book.sheet_names:
            cells = pd.read_excel(book, name, header=None, dtype="str", na_filter=False)
            if ((cells != "").sum(axis=1) > 1).sum() > 1:
                return cells
        return pd.read_excel(book, 0, header=None, dtype="str", na_filter=False)


def _delimited(file: str | Path) -> tuple[pd.DataFrame, str]:
    text = read_text(file)
    text = re.sub(r"(?m)^```.*", "", text) if text.lstrip().startswith("```") else text  # pasted from a chat
    lines = itertools.islice(re.finditer(r"(?m)^(?!#).*\S.*", text), SAMPLE_LINES)
    sample = "\n".join(line[0][:SAMPLE_WIDTH] for line in lines)
    with _reading(file):
        dialect = sample and clevercsv.Detector().detect(sample, delimiters=list(",;\t| "), method="consistency")
        separator = (dialect and dialect.delimiter) or ","
        # An upper bound will do: pandas needs room for the widest row, and empty columns are dropped.
        rows = [len(line.split(None if separator == " " else separator)) for line in text.split("\n")]
        if len(rows) * max(rows) > MOST_CELLS:
            raise InputError(f"{file} is over the limit of {MOST_CELLS:,} cells.")
        width = max(rows)
        if '"' in text:  # a quoted cell may span lines
            width = max(width, *map(len, csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)))
        chunks = pd.read_csv(
            io.BytesIO(text.encode() or b"\n"),
            sep=r"\s+" if separator == " " else separator,
            names=range(max(width, 1)),
            dtype="str",
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            chunksize=max(1, 2_000_000 // max(width, 1)),
        )
        return pd.concat(chunks), separator
