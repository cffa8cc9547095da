import contextlib
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst

from mathmo import wire

plain = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
)
numeric = npst.arrays(npst.integer_dtypes() | npst.floating_dtypes(), npst.array_shapes(min_side=0))


@given(plain, numeric, numeric)
def test_data_and_arrays_come_back_the_same(value, first, second):
    message = b"".join(wire.encode([value, first, {"turned": second.T}]))
    assert wire.length(message) == len(message)
    again = wire.decode(message)
    assert again[0] == value
    np.testing.assert_array_equal(again[1], first, strict=True)
    np.testing.assert_array_equal(again[2]["turned"], second.T, strict=True)


@pytest.mark.parametrize(
    "array", [["O", [1], 0], ["f8", [10**12], 0], ["f8", [-1], 0], ["f8", [1], -8], 7, ["(", [1], 0]]
)
def test_a_forged_array_is_refused(array):
    header = json.dumps({wire.ARRAY: array}).encode()
    with pytest.raises(ValueError):
        wire.decode(wire.PREFIX.pack(len(header), 8) + header + bytes(8))


@given(st.data())
def test_a_damaged_message_raises_only_value_error(data):
    message = bytearray(b"".join(wire.encode({"a": np.arange(3)})))
    message[data.draw(st.integers(0, len(message) - 1))] = data.draw(st.integers(0, 255))
    with contextlib.suppress(ValueError):
        assert isinstance(wire.decode(message), dict)


def test_an_object_is_not_plain_data():
    with pytest.raises(TypeError, match="a set is not plain data"):
        wire.encode({1})
