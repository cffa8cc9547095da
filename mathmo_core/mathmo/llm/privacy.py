"""What a prompt may say about data: names, types and sizes, and never a value."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mathmo.problem import Instance


def outline(instances: Sequence[Instance]) -> dict[str, str]:
    """For each argument of a program, its type and its sizes over the instances."""
    arguments = [
        {**each.inputs, **{f"{k} (of predict)": v for k, v in (each.query or {}).items()}} for each in instances
    ]
    return {name: _describe([each[name] for each in arguments if name in each]) for name in arguments[0]}


def _describe(values: list[Any]) -> str:
    kinds: dict[str, list[tuple[int, ...]]] = {}
    for value in values:
        if hasattr(value, "__array__") and np.ndim(value):
            array = np.asarray(value)
            kind = f"numpy array of {array.dtype}" if array.dtype.kind in "biuf" else "list"
            kinds.setdefault(f"{kind}, shape", []).append(array.shape)
        elif isinstance(value, Mapping | list | tuple):
            inner = list(value.values() if isinstance(value, Mapping) else value)[:50]
            kind = f"{'dict' if isinstance(value, Mapping) else 'list'} of ({_describe(inner) or 'nothing'}), length"
            kinds.setdefault(kind, []).append((len(value),))
        else:
            kinds.setdefault("None" if value is None else type(np.asarray(value).item()).__name__, [])
    return " or ".join(f"{kind} {_span(shapes)}".strip() for kind, shapes in kinds.items())


def _span(shapes: list[tuple[int, ...]]) -> str:
    ends = sorted(shapes)[:1] + sorted(shapes)[-1:]
    return " to ".join(dict.fromkeys(" x ".join(map(str, shape)) for shape in ends))


def scrambled(instance: Instance, rng: np.random.Generator) -> Instance:
    """Random values in the instance's shapes and types, for a kind that makes no stand-ins of its own."""

    def invent(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {f"key{index}": invent(item) for index, item in enumerate(value.values())}
        if isinstance(value, list | tuple):
            return [invent(item) for item in value]
        if value is None or isinstance(value, str):
            return value and "text"
        array = np.asarray(value)
        if array.dtype.kind not in "biuf":
            return np.full(array.shape, "text").tolist()
        made_up = rng.uniform(1, 9, array.shape).astype(array.dtype)
        return made_up if made_up.ndim else made_up.item()

    def arguments(given: Mapping[str, Any]) -> dict[str, Any]:
        return {name: invent(value) for name, value in given.items()}

    return Instance(arguments(instance.inputs), invent(instance.answers), instance.query and arguments(instance.query))
