"""The one reader of users' files, and the one writer of tables. Part of the public API."""

from mathmo.tables.columns import find_column, labels, numbers, require_column, spelling_key, unify
from mathmo.tables.files import is_table, is_text, name_of, read_table, read_text, to_csv
from mathmo.tables.limits import Limits

__all__ = [
    "Limits",
    "find_column",
    "is_table",
    "is_text",
    "labels",
    "name_of",
    "numbers",
    "read_table",
    "read_text",
    "require_column",
    "spelling_key",
    "to_csv",
    "unify",
]
