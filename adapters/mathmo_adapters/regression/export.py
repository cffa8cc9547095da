"""Writes a model as a file that predicts from named columns. An equation needs only numpy."""

import inspect
import pprint
from typing import Any

from mathmo import Structure, equations
from mathmo_adapters.tabular import raw

from .columns import Column

USAGE = "# Import this file and call `prediction(table)`, with a DataFrame or a dict of columns."

EQUATION = """def equation(columns):
    return {source}"""

LABELS = """import re
import unicodedata

SHORT_FORMS = {short_forms!r}
NO_VALUE = {no_value!r}


{label}"""

CATEGORY = """
        if level is not None:
            values = [np.nan if label(cell) in NO_VALUE else label(cell) == label(level) for cell in values]"""

ENDING = '''# Each variable's column, the category for which it is 1 and not 0, and what fills a missing value.
VARIABLES = {variables}


def prediction(table):
    """One value for each row: NaN, with a warning, where the model is undefined or lacks an input."""
    columns = {{}}
    for name, (column, level, filling) in VARIABLES.items():
        values = np.atleast_1d(table[column]){category}
        values = np.asarray(values, dtype=float)
        columns[name] = np.where(np.isfinite(values), values, np.nan if filling is None else filling)
    with np.errstate(all="ignore"):
        values = {call}
    defined = np.isfinite([values, *columns.values()]).all(axis=0)
    if not defined.all():
        warnings.warn(f"The model is undefined or lacks an input on {{np.sum(~defined)}} rows.", stacklevel=2)
    return np.where(defined, values, np.nan)
'''


def export(code: str, fitted: Any, structure: Structure | None, columns: list[Column], **_: Any) -> str:
    variables = {
        variable["name"]: (column["name"], variable["level"], variable["median"] if column["gaps"] else None)
        for column in columns
        for variable in column["variables"]
    }
    imports = "import warnings\n\nimport numpy as np"
    if structure and structure.equations:
        tree = structure.equations[0].right
        variables = {name: variables[name] for name in equations.variables(tree)}
        parts = [imports, EQUATION.format(source=equations.to_source(tree))]
        call = "equation(columns)" if variables else "np.full(np.size(table[next(iter(table))]), equation(columns))"
    else:
        parts = [code.rstrip(), imports]
        call = "np.asarray(predict(fitted(), np.nan_to_num(np.column_stack([*columns.values()]))), dtype=float)"
    if categories := any(level is not None for _, level, _ in variables.values()):
        label = inspect.getsource(raw.label).replace("cell: Any", "cell").rstrip()
        parts.append(LABELS.format(short_forms=raw.SHORT_FORMS, no_value=sorted(raw.NO_VALUE), label=label))
    listed = pprint.pformat(variables, width=108, sort_dicts=False)
    return "\n\n\n".join([USAGE, *parts, ENDING.format(variables=listed, category=CATEGORY * categories, call=call)])
