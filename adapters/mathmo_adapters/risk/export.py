"""Writes a model as a file that scores a raw table."""

import inspect
import pprint
import textwrap
from types import ModuleType
from typing import Any

from mathmo import Structure, with_fitted
from mathmo_adapters.tabular import raw

from .programs import model

USAGE = "# Run `python THIS_FILE table.csv > risks.csv`, or import it and call `probability(dataframe)`."

ENDING = '''RAW_COLUMNS = {columns}


def probability(table):
    """The risk for each row of a DataFrame that has the columns in RAW_COLUMNS, as they are in the raw table."""
    return np.asarray(predict(fitted(), encode(table, RAW_COLUMNS)), float)


if __name__ == "__main__":
    import sys

    if len(sys.argv) != 2:
        sys.exit("Give the path of one CSV file. The risks go to standard output.")
    try:
        with open(sys.argv[1], encoding="utf-8-sig") as stream:
            separator = max(",;\\t|", key=stream.readline().count)
        rows = pd.read_csv(sys.argv[1], sep=separator, dtype=str, index_col=False).dropna(how="all")
        print("probability", *probability(rows.set_axis(rows.index + 2)), sep="\\n")
    except (OSError, ValueError) as error:
        sys.exit(f"{{sys.argv[1]}}: {{error}}")
'''


def export(code: str, fitted: Any, structure: Structure | None, columns: list[dict[str, Any]]) -> str:
    """A fit of the built-in form, which is one with a structure, needs none of the code that fitted it."""
    reader, ending = _body(raw), ENDING.format(columns=pprint.pformat(columns, width=108, sort_dicts=False))
    if structure:
        return "\n\n\n".join([USAGE, with_fitted(_body(model), fitted).rstrip(), reader, ending])
    # Inside a function, the reader's names cannot clash with the program's.
    enclosed = f"def _reader():\n{textwrap.indent(reader, '    ')}\n\n    return encode"
    imports, ending = "import numpy as np\nimport pandas as pd", ending.replace("encode(", "_reader()(", 1)
    return "\n\n\n".join([USAGE, code.rstrip(), imports, enclosed, ending])


def _body(module: ModuleType) -> str:
    """A module's source, without its docstring."""
    return inspect.getsource(module).split('"""', 2)[2].strip()
