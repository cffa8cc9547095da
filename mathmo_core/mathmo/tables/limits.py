"""Refuses what is too large before it is parsed, in little time and memory."""

import gzip
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow.parquet

from mathmo.errors import InputError

MOST_BYTES, MOST_CELLS, CHUNK = 1 << 30, 100_000_000, 1 << 20
SPARE_LINES = 1000
"""For titles, headers and notes. The exact count follows once the table is read."""
FILLED_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>/]*><(?:v|is|f)\b')


@dataclass(frozen=True)
class Limits:
    rows: int = MOST_CELLS
    columns: int = MOST_CELLS

    def check(self, name: str | Path, rows: int, columns: int) -> None:
        sizes = {"rows": (rows, self.rows), "columns": (columns, self.columns), "cells": (rows * columns, MOST_CELLS)}
        for unit, (size, limit) in sizes.items():
            if size > limit:
                raise InputError(f"{name} is over the limit of {limit:,} {unit}.")

    def check_text(self, file: str | Path, columns: int) -> None:
        filled = -SPARE_LINES
        for chunk in chunks(file):
            ends = np.frombuffer(chunk.translate(None, b',;|" \t\r\0'), np.uint8) == ord("\n")
            filled += int(np.count_nonzero(ends[1:] > ends[:-1]))
            self.check(file, filled, columns)

    def check_parquet(self, file: str | Path) -> None:
        about = pyarrow.parquet.read_metadata(file)
        self.check(file, about.num_rows, about.num_columns)


def check_workbook(file: str | Path) -> None:
    """A sheet is read as a full grid, so one stray value in a far corner would take all the memory there is."""
    if not zipfile.is_zipfile(file):
        return
    with zipfile.ZipFile(file) as book:
        check_bytes(file, sum(part.file_size for part in book.infolist()))
        for name in (name for name in book.namelist() if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name)):
            with book.open(name) as sheet:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', sheet.read(4096))
            if corner and _column(corner[1]) * int(corner[2]) > MOST_CELLS:  # formatting alone may have put it there
                cells = FILLED_CELL.findall(book.read(name)) or [(b"A", b"1")]
                letters, row = max({each for each, _ in cells}, key=_column), int(cells[-1][1])
                if _column(letters) * row > MOST_CELLS:
                    where = f"down to row {row} and out to column {letters.decode()}"
                    raise InputError(f"{file} has values {where}, which is over the limit of {MOST_CELLS:,} cells.")


def _column(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(letters)))


def chunks(file: str | Path) -> Iterator[bytes]:
    """A file's bytes, which may be gzipped."""
    zipped, size = str(file).lower().endswith(".gz"), 0
    with (gzip.open if zipped else open)(file, "rb") as stream:
        while chunk := stream.read(CHUNK):
            check_bytes(file, size := size + len(chunk))
            yield chunk


def check_bytes(file: str | Path, size: int) -> None:
    if size > MOST_BYTES:
        raise InputError(f"{file} is over the limit of {MOST_BYTES >> 30} GB.")
