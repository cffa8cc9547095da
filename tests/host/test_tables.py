import gzip
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mathmo import InputError, tables
from mathmo.tables import spelling
from mathmo_adapters.tabular import raw

CLEAN = "name,x,y\nZürich,1.5,1200\nSão Paulo,-2.25,30\nNew York,10,4500\n"
EXPECTED = {"name": ["Zürich", "São Paulo", "New York"], "x": [1.5, -2.25, 10], "y": [1200, 30, 4500]}
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


def read(content, name="table.csv"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return tables.read_table(name)


SAVED = {
    "clean": CLEAN,
    "semicolons and decimal commas": GERMAN,
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "padded": CLEAN.replace(",", " , "),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "title": "Places, as of 2024\n\n" + CLEAN,
    "padded title": "Places,,\nExported,2024,\n,,\n" + CLEAN,
    "comment": "# made by hand, quickly, today\n" + CLEAN,
    "separator hint": "sep=;\n" + GERMAN,
    "empty rows and columns": "\n,,,,\n" + "".join(f",{line},\n,,,,\n" for line in CLEAN.splitlines()),
    "total and note": CLEAN + "Total,9.25,5730\n\nSource: survey\n",
    "repeated header": CLEAN.replace("New", "name,x,y\nNew"),
    "units": CLEAN.replace("y\n", "y\n,(km),[km]\n", 1),
    "pasted from a chat": f"```csv\n{CLEAN}```\n",
    "full-width digits": CLEAN.replace("30", "\uff13\uff10"),
    "thousands": CLEAN.replace("1200", '"1,200"'),
    "german thousands": GERMAN.replace("1200", "1.200"),
    "spaced thousands and a true minus": GERMAN.replace("1200", "1\u00a0200").replace("-", "\u2212"),
    "quoted decimal commas": CLEAN.replace("1.5", '"1,5"').replace("-2.25", '"-2,25"'),
}


@pytest.mark.parametrize("how", SAVED)
def test_a_file_as_people_save_it_reads_like_the_clean_one(how):
    assert read(SAVED[how]).to_dict("list") == EXPECTED


def test_excel_parquet_gzip_and_dataframes():
    frame = pd.DataFrame(EXPECTED)
    frame.to_parquet("table.parquet")
    with pd.ExcelWriter("table.xlsx") as book:
        pd.DataFrame({"Read me": ["Notes"]}).to_excel(book, sheet_name="About", index=False)
        frame.to_excel(book, sheet_name="Data", index=False, startrow=3, startcol=1)
        book.sheets["Data"]["A1"] = "A title"
    Path("table.csv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    for source in ("table.parquet", "table.xlsx", "table.csv.gz", frame, frame.set_index("name"), frame.astype(str)):
        assert tables.read_table(source).to_dict("list") == EXPECTED


@given(
    st.lists(st.tuples(st.floats(-1e9, 1e9), st.integers(-(10**9), 10**9)), min_size=2, max_size=20),
    st.sampled_from([(",", "."), (";", ","), ("\t", "."), (" ", ".")]),
    st.booleans(),
)
def test_numbers_come_back_exactly(rows, dialect, headed):
    separator, decimal = dialect
    lines = [("a", "b")] * headed + [(repr(a).replace(".", decimal), str(b)) for a, b in rows]
    table = read("".join(separator.join(line) + "\n" for line in lines))
    assert list(table.columns) == (["a", "b"] if headed else [0, 1])
    assert table.to_numpy().tolist() == [list(row) for row in rows]


@given(st.binary(max_size=60) | st.text(',;"\t \n1.a#-', max_size=60))
def test_any_file_gives_a_table_or_a_clear_error(content):
    try:
        assert len(read(content))
    except InputError as error:
        assert "table.csv" in str(error)


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "a.csv", "no rows"),
        ("x,y\n", "a.csv", "no rows"),
        ('x,y\n"1,234",2\n"5,678",3\n', "a.csv", "row 2, column 'x': 1,234 could be a decimal or thousands"),
        ("x;y\n1.234;2\n5.678;3\n", "a.csv", "1.234 could be"),
        ("not a workbook", "a.xlsx", "Cannot read a.xlsx"),
        ("not parquet", "a.parquet", "Cannot read a.parquet"),
    ],
)
def test_what_cannot_be_read_is_explained(content, name, message):
    with pytest.raises(InputError, match=message):
        read(content, name)


def test_a_bad_cell_is_named_by_its_row_in_the_file():
    table = read("Title\n\nx,Y (km),z\n1,2,NA\n\nfew,,3\n5,6,7\n")
    with pytest.raises(InputError, match="row 6, column 'x': 'few' is not a number"):
        tables.numbers(table, ["x"])
    with pytest.raises(InputError, match=r"row 6, column 'Y \(km\)': the value is missing"):
        tables.numbers(table, [tables.require_column(table, "y")])
    np.testing.assert_array_equal(tables.numbers(table, ["z"], missing=True).ravel(), [np.nan, 3, 7])


def test_a_spreadsheets_error_is_no_label():
    Path("shop.csv").write_text("job,time\nA,1\n#REF!,2\nB,3\n")
    with pytest.raises(InputError, match="row 3, column 'job': #REF! is a spreadsheet's error"):
        tables.labels(tables.read_table("shop.csv"), "job")


def test_a_file_past_the_limit_is_refused_unread():
    with Path("huge.csv").open("wb") as file:
        file.truncate(2 << 30)
    with pytest.raises(InputError, match="limit of 1 GB"):
        tables.read_table("huge.csv")


@pytest.mark.parametrize("name", ["long.csv", "long.csv.gz", "long.parquet"])
def test_too_many_rows_are_refused_before_they_are_parsed(name, monkeypatch):
    frame = pd.DataFrame({"a": range(200_000), "b": 1})
    frame.to_parquet(name) if name.endswith("parquet") else frame.to_csv(name, index=False)
    assert len(tables.read_table(name, limits=tables.Limits(rows=200_000))) == 200_000
    monkeypatch.delattr(pd, "read_csv")
    monkeypatch.delattr(pd, "read_parquet")
    for limits, message in [(tables.Limits(rows=9000), "9,000 rows"), (tables.Limits(columns=1), "1 columns")]:
        with pytest.raises(InputError, match=f"over the limit of {message}"):
            tables.read_table(name, limits=limits)


def test_a_spreadsheets_empty_rows_and_quoted_commas_count_against_no_limit():
    Path("padded.csv").write_text("a,b\n" + '1,"x, y, z"\n' * 3 + ",\r\n" * 500_000)
    assert tables.read_table("padded.csv", limits=tables.Limits(3, 2)).shape == (3, 2)


def test_a_stray_value_far_out_in_a_workbook_is_named_but_formatting_there_is_harmless():
    book = openpyxl.Workbook()
    for row in [("a", "b"), (1, 2), (3, 4)]:
        book.active.append(row)
    book.active["XFD1048576"].number_format = "0.00"
    book.save("formatted.xlsx")
    assert tables.read_table("formatted.xlsx").shape == (2, 2)
    book.active["XFD1048576"] = 1
    book.save("stray.xlsx")
    with pytest.raises(InputError, match="row 1048576 and out to column XFD"):
        tables.read_table("stray.xlsx")


def test_exports_take_the_same_cells_for_missing():
    assert {raw.label(mark) for mark in spelling.MISSING} == raw.NO_VALUE


def test_written_text_is_no_formula():
    table = pd.DataFrame({"=name": ["=1+1", "@x", "-3", "plain"], "n": [-1, 2, 3, 4]})
    assert tables.to_csv(table) == "'=name,n\n'=1+1,-1\n'@x,2\n-3,3\nplain,4\n"
