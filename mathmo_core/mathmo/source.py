"""Reading and rewriting programs' source, without running it."""

import ast
import importlib.util
import inspect
import json
import re
import symtable
import sys
import textwrap
import threading
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from mathmo.errors import InputError

Code = str | Callable[..., Any]
"""A dotted module name, or a function to serve as `solve`."""

FITTED = '''

def fitted():
    """The state that mathmo fitted and scored, to pass to `predict`."""
    import json

    import numpy

    def restore(item):
        return numpy.array(item["__array__"], item["dtype"]) if "__array__" in item else item

    return json.loads({state!r}, object_hook=restore)
'''
_PARSING = threading.RLock()


def parse(source: str) -> ast.Module:
    """One at a time, since Python 3.11 keeps one count of recursion for all threads that build trees."""
    with _PARSING:
        return ast.parse(source)


def standalone(code: Code) -> str:
    """One file that needs nothing of ours, and nothing of the file or notebook that `code` is in."""
    return _from_module(code) if isinstance(code, str) else _from_function(code)


def _from_function(function: Callable[..., Any]) -> str:
    """The function under the name `solve`, after the modules, helpers and constants that it uses."""
    parts: dict[str, str] = {}

    def define(name: str, value: Any) -> None:
        value = getattr(value, "py_func", value)  # a numba kernel keeps its decorator, which is in its source
        if inspect.ismodule(value):
            parts[name] = f"import {value.__name__}" + f" as {name}" * (name != value.__name__)
        elif inspect.isfunction(value) and value.__globals__ is getattr(function, "py_func", function).__globals__:
            if value.__name__ == "<lambda>":
                raise InputError(f"A program cannot be or use a lambda. Write {name} with def.")
            text, parts[name] = textwrap.dedent(inspect.getsource(value)), ""
            scope = {**value.__globals__, **inspect.getclosurevars(value).nonlocals}
            for used in _free_names(text):
                if used in scope and used not in parts:
                    define(used, scope[used])
            del parts[name]  # it goes after what it uses
            parts[name] = "\n" + re.sub(rf"\bdef {value.__name__}\(", f"def {name}(", text, count=1)
        elif callable(value) and hasattr(value, "__module__") and value.__module__ in sys.modules and name[0] != "_":
            parts[name] = f"from {value.__module__} import {value.__name__} as {name}"
        elif isinstance(value, int | float | str | None):
            parts[name] = f"{name} = {value!r}"
        else:
            raise InputError(f"{function.__name__} uses {name!r}, but a program gets data only through its arguments.")

    define("solve", function)
    return "\n".join(parts.values())


def _free_names(text: str) -> list[str]:
    tables, names = [symtable.symtable(text, "program", "exec")], []
    for table in tables:
        tables += table.get_children()
        names += [symbol.get_name() for symbol in table.get_symbols() if symbol.is_global() and symbol.is_referenced()]
    return names


@cache
def _from_module(module: str) -> str:
    """The source of `module`, with each `from .sibling import ...` replaced by that sibling's code.

    `import fit as fit_trend` renames the definition, so one program can hold several others.
    """
    seen, imports, bodies = set[str](), dict[str, None](), list[str]()

    def gather(name: str, renamed: Mapping[str, str]) -> str:
        seen.add(name)
        spec = importlib.util.find_spec(name)
        if spec is None or spec.origin is None:
            raise InputError(f"There is no module {name!r} to take a program from.")
        text = Path(spec.origin).read_text(encoding="utf-8")
        tree, lines, start = parse(text), text.splitlines(), 0
        docstring = ast.get_docstring(tree)
        for position, node in enumerate(tree.body):
            if isinstance(node, ast.ImportFrom) and node.level:
                sibling = importlib.util.resolve_name("." * node.level + (node.module or ""), spec.parent)
                if sibling not in seen:
                    gather(sibling, {alias.name: alias.asname for alias in node.names if alias.asname})
            elif isinstance(node, ast.Import | ast.ImportFrom):
                imports[ast.unparse(node)] = None
            elif position or docstring is None:
                break
            start = node.end_lineno or start
        body = "\n".join(lines[start:]).strip("\n")
        bodies.append(re.sub(r"(?m)(?<=^def )\w+", lambda defined: renamed.get(defined[0], defined[0]), body))
        return f'"""{docstring}"""\n\n' if docstring else ""

    heading = gather(module, {})
    return heading + "\n\n\n".join(["\n".join(imports), *bodies]).lstrip("\n") + "\n"


@cache
def imported_modules(source: str) -> tuple[str, ...]:
    """Every dotted name that an import statement mentions. `from a import b` gives both `a` and `a.b`."""
    names = dict[str, None]()
    for node in ast.walk(parse(source)):
        if isinstance(node, ast.Import):
            names.update(dict.fromkeys(alias.name for alias in node.names))
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            names.update(dict.fromkeys([node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]))
    return tuple(names)


def imported_packages(source: str) -> frozenset[str]:
    """The packages that `source` imports from outside the standard library."""
    return frozenset(name.partition(".")[0] for name in imported_modules(source)) - sys.stdlib_module_names


@cache
def _keywords(source: str) -> dict[str, ast.expr]:
    """The keyword-only parameters of `solve` or `fit`, which are a program's settings, with their defaults."""
    return {
        argument.arg: default
        for node in parse(source).body
        if isinstance(node, ast.FunctionDef) and node.name in ("solve", "fit")
        for argument, default in zip(node.args.kwonlyargs, node.args.kw_defaults, strict=True)
        if default is not None
    }


@cache
def default_settings(source: str) -> Mapping[str, Any]:
    return {name: ast.literal_eval(default) for name, default in _keywords(source).items()}


def with_settings(source: str, settings: Mapping[str, Any]) -> str:
    """`source` with `settings` written in as the defaults."""
    if not settings:
        return source
    lines = source.encode().splitlines(keepends=True)  # ast counts columns in bytes
    for name, node in reversed(_keywords(source).items()):
        if name in settings:
            first, last = node.lineno - 1, (node.end_lineno or node.lineno) - 1
            before, after = lines[first][: node.col_offset], lines[last][node.end_col_offset :]
            lines[first : last + 1] = [before + repr(settings[name]).encode() + after]
    return b"".join(lines).decode()


def with_fitted(source: str, fitted: Any) -> str:
    """`source` with a function `fitted()` that returns this state."""
    state = json.dumps(fitted, default=lambda array: {"__array__": array.tolist(), "dtype": array.dtype.str})
    return source.rstrip() + "\n" + FITTED.format(state=state)


def without_commentary(source: str) -> str:
    """With no comments, docstrings or sentences in strings, so that a program cannot argue its own case."""

    class Silencer(ast.NodeTransformer):
        def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
            return None if isinstance(node.value, ast.Constant | ast.JoinedStr) else self.generic_visit(node)

        def visit_Constant(self, node: ast.Constant) -> ast.AST:
            wordy = isinstance(node.value, str | bytes) and (len(node.value.split()) > 2 or len(node.value) > 40)
            return ast.Constant("...") if wordy else node

    tree = Silencer().visit(parse(source))
    for node in ast.walk(tree):
        if getattr(node, "body", None) == []:
            node.body = [ast.Pass()]  # type: ignore[attr-defined]
    return ast.unparse(tree)
