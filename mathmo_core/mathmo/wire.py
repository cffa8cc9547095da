"""Plain data and arrays as bytes, for pipes and run folders. Unlike a pickle, decoding executes nothing.

A message is the lengths of a JSON header and of a body, the header, and the arrays' raw bytes.
"""

import json
import math
import struct
from collections.abc import Mapping
from typing import Any

import numpy as np

PREFIX = struct.Struct("<QQ")
ALIGNMENT = 16
ARRAY = "__array__"
NUMERIC = "biuf"

Parts = list[bytes | memoryview]


def encode(value: Any) -> Parts:
    """The message in pieces, so that large arrays are not copied. Raises TypeError for what is not plain data."""
    body: Parts = []
    size = 0

    def simplify(item: Any) -> Any:
        nonlocal size
        if isinstance(item, np.generic):
            return item.item()
        if isinstance(item, range):
            return list(item)
        if isinstance(item, Mapping):
            return dict(item)
        if not hasattr(item, "__array__"):
            raise TypeError(f"a {type(item).__name__} is not plain data: use numbers, text, lists, dicts and arrays")
        array = np.asarray(item, order="C")
        if array.dtype.kind not in NUMERIC or not array.ndim:
            return array.tolist()
        reference = {ARRAY: [array.dtype.str, array.shape, size]}
        padding = bytes(-array.nbytes % ALIGNMENT)
        body.extend([array.reshape(-1).view(np.uint8).data, padding])
        size += array.nbytes + len(padding)
        return reference

    header = json.dumps(value, default=simplify).encode()
    header += b" " * (-len(header) % ALIGNMENT)
    return [PREFIX.pack(len(header), size) + header, *body]


def plain(value: Any) -> Any:
    """`value` in JSON's own types, with arrays as lists and None for a number that is not finite."""
    return json.loads(json.dumps(value, default=lambda item: np.asarray(item).tolist()), parse_constant=lambda _: None)


def length(message: Any) -> int:
    """How long the whole message is, from its first `PREFIX.size` bytes."""
    return PREFIX.size + sum(PREFIX.unpack_from(message))


def decode(message: Any) -> Any:
    """The value, with arrays as views of `message`. Raises ValueError for anything malformed."""

    def restore(item: dict[str, Any]) -> Any:
        if ARRAY not in item:
            return item
        name, shape, offset = item[ARRAY]
        dtype = np.dtype(name)
        if dtype.kind not in NUMERIC or min(offset, *shape) < 0:
            raise ValueError("an array of a type or shape that is not allowed")
        return np.frombuffer(message, dtype, math.prod(shape), body + offset).reshape(shape)

    try:
        body = PREFIX.size + PREFIX.unpack_from(message)[0]
        return json.loads(message[PREFIX.size : body], object_hook=restore)
    except (struct.error, TypeError, OverflowError, RecursionError, SyntaxError) as error:
        raise ValueError(f"a malformed message: {error}") from None
